type t

external open_handle : int -> int -> t = "open_handle"
external opaque : int -> t = "opaque"
external number : t -> int = "number"
external figures : unit -> int * int * int = "figures"

let report what =
  Gc.full_major ();
  let open_now, closed_sum, _ = figures () in
  Printf.printf "%s: %d open, %d closed in sum\n" what open_now closed_sum

let attempt f = try print_endline (string_of_int (f ())) with Invalid_argument cause -> print_endline cause
let kept = Array.make 10 None
let revived = ref None
let[@inline never] watch () = Gc.finalise (fun handle -> revived := Some handle) (open_handle 7 0)

let () =
  (* These have no finaliser, so a large arena still has short pauses. *)
  let plain = Array.init 50 opaque in
  for i = 0 to 2999 do
    plain.(i mod 50) <- opaque (number plain.(i mod 50) + 1)
  done;
  Printf.printf "%d\n" (Array.fold_left (fun sum block -> sum + number block) 0 plain);
  for i = 1 to 2000 do
    kept.(i mod 10) <- Some (open_handle i 0)
  done;
  report "ten kept";
  Array.iteri (fun i handle -> assert (number (Option.get handle) mod 10 = i)) kept;
  Array.fill kept 0 10 None;
  report "none kept";
  for _ = 1 to 100 do
    ignore (open_handle 0 4)
  done;
  let _, _, most_open = figures () in
  Printf.printf "at most 4 at once: %b\n" (most_open <= 4);
  watch ();
  report "revived";
  Printf.printf "%d\n" (number (Option.get !revived));
  revived := None;
  report "dropped again";
  let handle n = open_handle n 0 in
  attempt (fun () -> compare [ handle 1; handle 2 ] [ handle 1; handle 9 ]);
  attempt (fun () -> compare (opaque 1) (handle 1));
  attempt (fun () -> compare (opaque 1) (opaque 1));
  attempt (fun () -> compare (handle (-1)) (handle 1));
  attempt (fun () -> Hashtbl.hash (handle 5) - Hashtbl.hash 5l);
  attempt (fun () -> Hashtbl.hash (opaque 1, 3) - Hashtbl.hash (opaque 2, 3));
  attempt (fun () -> String.length (Marshal.to_string (handle 1) []))
