(* Checks In_channel and Out_channel on the standard streams. *)
let input = In_channel.stdin and output = Out_channel.stdout

let () =
  Option.iter (Out_channel.output_char output) (In_channel.input_char input);
  Option.iter (fun byte -> Out_channel.output_byte output (byte + 1)) (In_channel.input_byte input);
  let gain = float_of_string (Option.get (In_channel.input_line input)) in
  Out_channel.output_substring output (Option.get (In_channel.really_input_string input 6)) 1 4;
  let bytes = Bytes.make 6 '.' in
  Option.get (In_channel.really_input input bytes 1 4);
  Out_channel.output_bytes output bytes;
  let array = Bigarray.Array1.create Bigarray.char Bigarray.c_layout 5 in
  Option.get (In_channel.really_input_bigarray input array 0 5);
  Out_channel.output_bigarray output array 1 4;
  Out_channel.set_buffered output false;
  let sum = In_channel.fold_lines (fun sum line -> sum +. (gain *. float_of_string line)) 0. input in
  Out_channel.output_string output (string_of_float sum);
  Printf.printf " %S %d %b\n" (In_channel.input_all input) (List.length (In_channel.input_lines input))
    (In_channel.really_input_string input 1 = None);
  In_channel.close input;
  (try ignore (In_channel.input_char input) with Sys_error text -> print_endline text);
  Out_channel.flush_all ()
