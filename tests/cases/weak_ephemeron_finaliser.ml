(* Checks that weak pointers, ephemerons and finalisers see what dies, and only that. *)
module Table = Ephemeron.K1.Make (struct
  type t = string
  let equal = String.equal
  let hash = Hashtbl.hash
end)

let cells = Weak.create 6
let table = Table.create 4
let finalised = ref []
let kept = ref []

let[@inline never] fill n =
  for i = 0 to 5 do
    let key = string_of_int (n + i) in
    Weak.set cells i (Some key);
    Table.replace table key (key, i);
    let witness = ref (n + i) in
    Gc.finalise (fun r -> finalised := !r :: !finalised) witness;
    if i mod 3 = 0 then kept := (key, witness) :: !kept
  done

let () =
  fill (read_int ());
  Gc.full_major ();
  Gc.full_major ();
  for i = 0 to 5 do
    print_string (Option.value (Weak.get cells i) ~default:"-" ^ " ")
  done;
  Printf.printf "\n%d bindings\n" (Table.stats_alive table).num_bindings;
  List.iter (Printf.printf "%d ") (List.sort compare !finalised);
  List.iter (fun (key, witness) -> Printf.printf "\n%s %d %d" key !witness (snd (Table.find table key))) !kept;
  print_newline ()
