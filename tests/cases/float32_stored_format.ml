(* The bytes that Marshal writes for singles, which later versions must still read. *)
(* test: ours *)

module F = Riot.Float32

let zero = F.of_int (read_int ())
let data value = let text = Marshal.to_string value [] in String.sub text 20 (String.length text - 20)

let read data =
  let header = Bytes.of_string "\x84\x95\xa6\xbe\000\000\000\000\000\000\000\001\000\000\000\008\000\000\000\008" in
  Bytes.set_int32_be header 4 (Int32.of_int (String.length data));
  Marshal.from_string (Bytes.to_string header ^ data) 0

let array = "\x18riot.f32s.1\000\000\000\000\012\000\000\000\000\000\000\000\012\000\000\000\002\x3f\x80\000\000\x7f\xc0\000\000"

let () =
  print_endline (string_of_bool (data (F.sub zero F.pi) = "\x19riot.f32.1\000\xc0\x49\x0f\xdb"));
  print_endline (string_of_bool (data (F.Array.of_array [| F.one; F.neg (F.div zero zero) |]) = array));
  print_endline (string_of_bool (data (F.of_bits 0xFFC00001l) = data F.nan));
  Printf.printf "%g\n" (F.to_float (read "\x19riot.f32.1\000\xc0\x20\000\000"));
  F.Array.iter (fun x -> Printf.printf "%g\n" (F.to_float x)) (read array);
  List.iter
    (fun data -> try ignore (read data) with Failure cause -> print_endline (List.nth (String.split_on_char ':' cause) 1))
    [ "\x19riot.f32.2\000\xc0\x20\000\000"; "\x19riot.f32.1\000\xc0"; String.sub array 0 (String.length array - 1);
      String.sub array 0 25 ^ "\xff\xff\xff\xff" ]
