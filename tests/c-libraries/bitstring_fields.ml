(* Takes a packet apart as the code of ppx_bitstring does, at whole bytes and between them. *)
(* test: library=unix.cma library=str.cma library=bitstring/bitstring.cma *)
open Bitstring

let () =
  let n = read_int () in
  let buffer = Buffer.create () in
  construct_int_be_unsigned buffer n 12 Exit;
  construct_char_unsigned buffer 9 4 Exit;
  construct_string buffer (String.init 10 (fun i -> Char.chr ((n + (i * 83)) land 255)));
  let ((bytes, _, length) as packet) = Buffer.contents buffer in
  hexdump_bitstring stdout packet;
  Printf.printf "%d %d\n" (extract_int_be_unsigned bytes 3 length 13) (extract_int_le_unsigned bytes 4 length 16);
  for at = 0 to 3 do
    List.iter (fun field -> Printf.printf "%d " (field bytes at))
      [ extract_fastpath_int16_be_unsigned; extract_fastpath_int16_le_unsigned; extract_fastpath_int16_ne_unsigned;
        extract_fastpath_int16_be_signed; extract_fastpath_int16_le_signed; extract_fastpath_int16_ne_signed ];
    List.iter (fun field -> Printf.printf "%lx " (field bytes at))
      [ extract_fastpath_int32_be_unsigned; extract_fastpath_int32_le_unsigned; extract_fastpath_int32_ne_unsigned;
        extract_fastpath_int32_be_signed; extract_fastpath_int32_le_signed; extract_fastpath_int32_ne_signed ];
    List.iter (fun field -> Printf.printf "%Lx " (field bytes at))
      [ extract_fastpath_int64_be_unsigned; extract_fastpath_int64_le_unsigned; extract_fastpath_int64_ne_unsigned;
        extract_fastpath_int64_be_signed; extract_fastpath_int64_le_signed; extract_fastpath_int64_ne_signed ];
    print_newline ()
  done
