(* Checks every comparison on every pair of a mixed collection, and the hash of each member. *)
type t = A | B | C of int | D of t * t | E of string | F of float | G of float array | H of t Lazy.t
  | I of int32 * int64 * nativeint | J of t array | K of (int, Bigarray.int8_signed_elt, Bigarray.c_layout) Bigarray.Array1.t
  | L of (float, Bigarray.float32_elt, Bigarray.c_layout) Bigarray.Array1.t

let forced x = let l = lazy (Sys.opaque_identity x) in ignore (Lazy.force l); l
let nan = Int64.float_of_bits 0x7ff8000000000001L

let () =
  print_endline "pairs";
  let vector kind = Bigarray.Array1.of_array kind Bigarray.c_layout in
  let values =
    [ A; B; C min_int; C max_int; D (A, C 1); D (D (A, B), A); D (F nan, C 1); D (F nan, C 2); J [||]; J [| J [||]; A |];
      J (Array.init 300 (fun i -> J [| C i |])); H (forced A); H (Lazy.from_val (C 1)); H (forced (C 1));
      I (-1l, 0L, 0n); I (1l, Int64.min_int, 0n); I (1l, 0x1_0000_0000L, -1n); I (1l, 0x1_0000_0000L, 1n);
      G [||]; G [| 2. |]; G [| 1.; nan |]; G (Array.init 12 float) ]
    @ List.map (fun s -> E s) [ ""; "\000"; "a"; "a\000"; "a\000b"; "abc"; "abcd"; "abcd\000"; "abce"; "\255bcd"; "abcdefgh" ]
    @ List.map (fun x -> F x) [ nan; neg_infinity; -1.; -0.; 0.; 5e-324; infinity ]
    @ List.map (fun a -> K (vector Bigarray.int8_signed a)) [ [||]; [| -1 |]; [| 1 |]; [| 1; 2; 3; 4; 5 |] ]
    @ List.map (fun a -> L (vector Bigarray.float32 a)) [ [| nan |]; [| -0. |]; [| 0. |]; [| -2.5 |] ] in
  let verdict a b =
    let bit truth weight = if truth then weight else 0 in
    Printf.sprintf "%c%x" "<=>".[compare a b + 1] (bit (a = b) 1 + bit (a < b) 2 + bit (a >= b) 4 + bit (a <> b) 8) in
  List.iter (fun a ->
    let row = Digest.string (String.concat "" (List.map (verdict a) values)) in
    Printf.printf "%s %d %d %d %d\n" (String.sub (Digest.to_hex row) 0 8) (Hashtbl.hash a) (Hashtbl.seeded_hash (-7) a)
      (Hashtbl.hash_param 1000 1000 a) (Hashtbl.hash_param 3 2 a)) values;
  let attempt f = print_endline (match f () with b -> string_of_bool b | exception Invalid_argument m -> m) in
  attempt (fun () -> (1, succ) = (1, pred));
  attempt (fun () -> (1, succ) = (2, pred));
  attempt (fun () -> Weak.create 1 = Weak.create 1);
  attempt (fun () -> stdin = stdin && stdout <> stderr && Not_found <> Exit)
