(* An ephemeron table keeps the entry for a float key that the program still uses. *)
module Table = Ephemeron.K1.Make (struct type t = float let equal = Float.equal let hash = Hashtbl.hash end)
let n = read_int ()
let table = Table.create 4
let go () =
  let key = float n +. 1. in
  Table.add table key "value";
  Gc.full_major ();
  Printf.printf "%b\n" (Table.mem table (float n +. 1.));
  Printf.printf "%g\n" (key *. 2.)
let () = go ()
