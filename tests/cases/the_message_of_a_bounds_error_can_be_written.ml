(* The string in the exception of a failed bounds check can be written, as any other literal can. *)
let n = read_int ()
let () =
  try ignore [| 1 |].(n) with Invalid_argument s ->
    Bytes.set (Bytes.unsafe_of_string s) 0 'I';
    print_endline s
