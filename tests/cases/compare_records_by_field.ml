(* Each use of [every] has a type of its own, so that its comparisons are taken apart. *)

let one = read_int ()
let bit b = if b then '1' else '0'

let[@inline] show order tests =
  print_int order;
  List.iter (fun test -> print_char (bit test)) tests;
  print_char ' '

let[@inline] every values row =
  List.iter (fun a -> List.iter (row a) values) values;
  print_newline ()

let nan = 0. /. float (one - 1)

let () =
  every [ (one, 2); (one, 3); (-one, max_int); (min_int, one) ] (fun a b ->
      show (compare a b) [ a = b; a <> b; a < b; a <= b; a > b; a >= b ])

(* A NaN equals itself only in the total order, and decides only if it is met. *)
let () =
  every [ (one, nan, 1); (one, nan, 2); (one, 0., 1); (one, -0., 2); (0, nan, 1) ] (fun a b ->
      show (compare a b) [ a = b; a <> b; a < b; a <= b; a > b; a >= b ])

type reading = { name : string; mutable at : int64; place : int * (int * string) }

let () =
  let reading name at row = { name; at; place = (one, (row, name)) } in
  let changed = reading "a" 0L 1 in
  changed.at <- Int64.of_int (-one);
  every [ reading "a" 1L 1; reading "a" 1L 2; reading "ab" 1L 0; changed ] (fun a b ->
      show (compare a b) [ a = b; a <> b; a < b; a <= b; a > b; a >= b ])

let () =
  every [ ([ nan ], one); ([ 1.; 2. ], one); ([ 1.; 2. ], 0); ([], 5) ] (fun a b ->
      show (compare a b) [ a = b; a <> b; a < b; a <= b; a > b; a >= b ])

(* Blocks of one size with different tags, and arrays of different sizes. *)
type shape = Box of int * int | Ring of int * int

let () =
  every [ Box (2, one); Ring (one, one) ] (fun a b -> show (compare a b) [ a = b; a < b ]);
  every [ [| 2; one |]; [| one; one; one |] ] (fun a b -> show (compare a b) [ a = b; a < b ])

(* A function is refused only if it is met, and not even then if both sides are the same. *)
let () =
  let add x y = x + y + one in
  every [ (one, add 1); (one, add 2); (2, add 3) ] (fun a b ->
      (try print_int (compare a b) with Invalid_argument text -> print_string text);
      (try print_char (bit (a = b)) with Invalid_argument text -> print_string text);
      print_char ' ')

type ring = { id : int; next : ring }

let () =
  let rec first = { id = one; next = second } and second = { id = 2; next = first } in
  every [ first; second; { id = one; next = first } ] (fun a b -> show (compare a b) [])
