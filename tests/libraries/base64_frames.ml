(* Encodes and decodes frames of every length in both alphabets. *)
(* test: library=base64/base64.cma *)
let () =
  let n = read_int () in
  let frame length = String.init length (fun i -> Char.chr (((i * 151) + (length * 7) + n) land 255)) in
  for length = 0 to n do
    let plain = Base64.encode_string (frame length) in
    let safe = Base64.encode_string ~pad:false ~alphabet:Base64.uri_safe_alphabet (frame length) in
    let back = Base64.decode_exn ~pad:false ~alphabet:Base64.uri_safe_alphabet safe in
    Printf.printf "%s %s %b\n" plain safe (Base64.decode_exn plain = frame length && back = frame length)
  done;
  print_endline (Digest.to_hex (Digest.string (Base64.encode_exn (frame (n * 1000)))));
  match Base64.decode (read_line ()) with Ok text -> print_endline text | Error (`Msg cause) -> print_endline cause
