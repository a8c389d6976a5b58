(* Checks the weak tables of Ephemeron and Weak, with floats as data and in the keys. *)
let floats = List.map float_of_string (String.split_on_char ' ' (read_line ()))
let show name list = Printf.printf "%s: %s\n" name (String.concat " " (List.map string_of_float list))

module Key = struct
  type t = float ref
  let equal = ( = )
  let hash = Hashtbl.hash
end

module One = Ephemeron.K1.Make (Key)
module Two = Ephemeron.K2.Make (Key) (Key)
module Many = Ephemeron.Kn.Make (Key)
module Shared = Weak.Make (Key)

let keys = List.map ref floats
let one = One.create 1 and two = Two.create 1 and many = Many.create 1 and shared = Shared.create 1

let enter key =
  let first = List.hd keys in
  One.add one key (!key *. 2.);
  Two.replace two (first, key) [| !key; !first |];
  Many.add many [| key; first; key |] (fun x -> x +. !first);
  Shared.add shared key

let () = List.iter enter keys
let () = List.iter (fun x -> enter (ref (x +. 100.))) floats

let () =
  Gc.full_major ();
  One.clean one;
  Two.clean two;
  Many.clean many;
  Printf.printf "%d %d %d %d\n" (One.length one) (Two.length two) (Many.length many) (Shared.count shared);
  let first = List.hd keys and copy = One.copy one in
  One.remove one first;
  show "one" (List.concat_map (One.find_all copy) keys @ One.find_all one first);
  show "two" (List.map (fun key -> (Two.find two (first, key)).(0)) keys);
  show "many" (List.map (fun key -> Many.find many [| key; first; key |] !key) keys);
  Printf.printf "%b\n" (Shared.merge shared (ref (List.nth floats 2)) == List.nth keys 2)
