(* Checks what dies, what ephemerons keep alive, and the order and timing of finalisers. *)
(* That order holds only if the values die in one collection. *)
(* test: no-stress *)
module E = Obj.Ephemeron

let fresh n = Sys.opaque_identity (Bytes.to_string (Bytes.make n 'k'))
let roots : string list ref = ref []
let[@inline never] fill weak =
  for i = 0 to Weak.length weak - 1 do
    let s = fresh i in
    if i mod 3 = 0 then roots := s :: !roots;
    Weak.set weak i (Some s)
  done

let show weak =
  for i = 0 to Weak.length weak - 1 do
    print_string (match Weak.get weak i with Some s -> string_of_int (String.length s) | None -> "-")
  done;
  print_newline ()

(* Each link's data is the next link's key. *)
let[@inline never] chain len =
  let key = ref (fresh 1) in
  roots := !key :: !roots;
  List.init len (fun _ ->
    let link = E.create 1 in
    E.set_key link 0 (Obj.repr !key);
    key := fresh 2;
    E.set_data link (Obj.repr !key);
    link)

let[@inline never] watch weak =
  List.iter (fun n -> Gc.finalise (fun s -> Printf.printf "f%d " (String.length s)) (fresh n)) [ 1; 2; 3 ];
  let revived = fresh 4 in
  Weak.set weak 0 (Some revived);
  Gc.finalise (fun s -> roots := [ s ]) revived;
  Gc.finalise_last (fun () -> print_endline "last") revived

let () =
  print_endline "weak";
  let weak = Weak.create 9 in
  fill weak;
  Gc.full_major ();
  show weak;
  Weak.blit weak 0 weak 2 7;
  for i = 1 to 5000 do ignore (fresh (i land 31)) done;
  show weak;
  Printf.printf "%b %b\n" (Weak.get_copy weak 5 = Weak.get weak 5) (Option.get (Weak.get_copy weak 5) == Option.get (Weak.get weak 5));
  let links = chain 8 in
  let alive () = Gc.full_major (); print_int (List.length (List.filter E.check_data links)); print_newline () in
  alive ();
  Printf.printf "%d\n" (List.length !roots);
  roots := [];
  alive ();
  show weak;
  watch weak;
  Gc.full_major ();
  Printf.printf "%d\n" (List.length !roots);
  roots := [];
  Gc.full_major ();
  show weak;
  try Gc.finalise ignore 1 with Invalid_argument m -> print_endline m
