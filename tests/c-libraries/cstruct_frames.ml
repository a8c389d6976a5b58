(* Builds, copies, compares and prints frames, through every function that cstruct writes in C. *)
(* test: library=cstruct/cstruct.cma library=hex/hex.cma *)
let show frame = print_endline (Hex.show (Hex.of_cstruct frame))

(* This one is made at build time. *)
let preamble = Cstruct.of_string "\x55\xaa"

let () =
  let n = read_int () and text = read_line () in
  let frame = Cstruct.create (n + 16) in
  Cstruct.memset (Cstruct.shift frame 14) (0x100 + n);
  Cstruct.BE.set_uint16 frame 0 (n * 300);
  Cstruct.LE.set_uint32 frame 2 (Int32.of_int (-n));
  Cstruct.BE.set_uint64 frame 6 (Int64.shift_left (Int64.of_int n) 37);
  show frame;
  Cstruct.blit frame 0 frame 3 12;
  Cstruct.blit (Cstruct.shift frame 1) 4 frame 0 9;
  Cstruct.blit_from_string text 1 (Cstruct.shift frame 2) 14 4;
  show frame;
  Cstruct.blit frame n preamble 1 1;
  let whole = Cstruct.concat [ preamble; Cstruct.of_string text; Hex.to_cstruct (`Hex "00ff") ] in
  let bytes = Bytes.make 8 '.' in
  Cstruct.blit_to_bytes (Cstruct.shift whole 1) 1 bytes 2 n;
  Printf.printf "%S %S\n" (Bytes.to_string bytes) (Cstruct.to_string whole);
  let part at = Cstruct.sub whole at 2 in
  List.iter (fun (a, b) -> Printf.printf "%d " (Cstruct.compare (part a) (part b))) [ (0, 2); (2, 0); (3, 3); (1, 2) ];
  List.iter (fun (at, by) -> Printf.printf "%b " (Cstruct.check_alignment (part at) by)) [ (0, 4); (2, 4); (2, 2); (3, 2); (3, 1) ];
  print_newline ();
  print_string (Hex.hexdump_s (Hex.of_cstruct whole));
  try Cstruct.blit whole 0 frame n 100 with Invalid_argument message -> print_endline message
