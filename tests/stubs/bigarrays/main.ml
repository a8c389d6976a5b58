open Bigarray

type buffer = (char, int8_unsigned_elt, c_layout) Array1.t

external trace : (float, 'kind, c_layout) Array2.t -> float = "caml_trace"
external ramp : int -> int -> (int, int16_signed_elt, fortran_layout) Array2.t = "ramp"
external pieces : buffer -> buffer -> int -> string list = "pieces"
external longer_than_first : buffer array -> int = "longer_than_first"
external refused : int -> buffer = "refused"

let text length seed = String.init length (fun i -> Char.chr (32 + ((seed + (7 * i)) mod 90)))
let of_string text = Array1.init char c_layout (String.length text) (String.get text)

let () =
  let matrix kind = Array2.init kind c_layout 4 3 (fun i j -> float ((10 * i) + j)) in
  Printf.printf "%g\n" (trace (Array2.sub_left (matrix float32) 1 3));
  (try ignore (trace (matrix float64)) with Invalid_argument name -> print_endline name);
  Printf.printf "%b\n" (ramp 2 3 = Array2.init int16_signed fortran_layout 2 3 (fun i j -> 3 - i - (2 * j)));
  Printf.printf "%d\n" (longer_than_first (Array.init 20 (fun i -> Array1.create char c_layout ((i + 5) mod 20))));
  (* The arena fills at every point of the call, with the arrays young or old. *)
  let old = of_string (text 64 0) and kept = Array.make 8 [] in
  for round = 1 to 300 do
    let length = 4 * (round mod 16) in
    let expected = text length (if round mod 3 = 0 then 0 else round) in
    let source = if round mod 3 = 0 then Array1.sub old 0 length else of_string expected in
    let copy = Array1.create char c_layout length in
    let list = pieces source copy (if round mod 50 = 0 then 400 else round mod 4) in
    assert (String.concat "" list = expected && copy = source);
    kept.(round mod 8) <- expected :: list;
    Array.iter (function [] -> () | whole :: list -> assert (String.concat "" list = whole)) kept
  done;
  for kind = 0 to 3 do
    try ignore (refused kind) with e -> print_endline (Printexc.to_string e)
  done
