(* Reads all of tests/files/first_release.littlefs, and changes it. *)
let read path =
  let channel = open_in_bin path in
  Fun.protect ~finally:(fun () -> close_in channel) (fun () -> really_input_string channel (in_channel_length channel))

let list path = print_endline (String.concat " " (List.sort compare (Array.to_list (Sys.readdir path))))

let () =
  list ".";
  list "notes";
  print_string (read "count");
  Printf.printf "%b\n" (read "notes/long.txt" = String.init 3000 (fun i -> Char.chr (Char.code 'a' + (i mod 26))));
  let state : int * string * float list = Marshal.from_string (read "state.bin") 0 in
  Printf.printf "%b\n" (state = (7, "seven", [ 1.5; 2.5 ]));
  let channel = open_out "count.new" in
  Printf.fprintf channel "%d\n" (int_of_string (String.trim (read "count")) + 1);
  close_out channel;
  Sys.rename "count.new" "count"
