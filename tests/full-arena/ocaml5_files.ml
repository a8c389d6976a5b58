(* Wherever the arena runs out, the Stdlib's [with_open] functions close their file. *)

let after () = List.iter close_in (List.init 13 (fun _ -> open_in "a"))

let () =
  Out_channel.with_open_bin "a" (fun channel -> output_string channel "text");
  Sweep.run "reading" ~after (fun () -> ignore (In_channel.with_open_bin "a" In_channel.input_all));
  Sweep.run "writing" ~after (fun () -> Out_channel.with_open_bin "b" (fun c -> output_byte c 1))
