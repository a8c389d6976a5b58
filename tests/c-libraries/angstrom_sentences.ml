(* Parses sentences that arrive in pieces, and then uses each function that bigstringaf writes in C. *)
(* test: library=bigstringaf/bigstringaf.cma library=angstrom/angstrom.cma *)
open Angstrom

let field = take_while (fun c -> c <> ',' && c <> '*')
let sentence = lift2 (fun fields sum -> (fields, sum)) (string "$GP" *> sep_by (char ',') field) (char '*' *> BE.any_uint16)

let parse line =
  let state = ref (Buffered.parse ~initial_buffer_size:4 sentence) in
  String.iter (fun c -> state := Buffered.feed !state (`String (String.make 1 c))) line;
  match Buffered.state_to_result (Buffered.feed !state `Eof) with
  | Ok (fields, sum) -> Printf.printf "%s %04x\n" (String.concat "|" fields) sum
  | Error cause -> print_endline cause

let () =
  let line = read_line () in
  List.iter parse [ line; String.sub line 0 9; "$GL" ^ line ];
  let module B = Bigstringaf in
  let whole = B.of_string ~off:0 ~len:(String.length line) line in
  let view = B.sub whole ~off:3 ~len:12 in
  List.iter (fun (at, c, len) -> Printf.printf "%d " (B.memchr view at c len)) [ (0, ',', 12); (4, ',', 8); (0, ',', 3); (2, 'G', 0) ];
  let sign n = compare n 0 in
  Printf.printf "%d %d %d\n" (sign (B.memcmp view 0 whole 3 12)) (sign (B.memcmp view 0 whole 0 4)) (sign (B.memcmp_string view 1 "G\xff" 0 2));
  B.blit whole ~src_off:0 view ~dst_off:1 ~len:8;
  B.blit_from_bytes (Bytes.of_string "abc") ~src_off:1 view ~dst_off:10 ~len:2;
  print_endline (B.substring whole ~off:1 ~len:16)
