(* Wherever the arena runs out, a file is either open or closed. *)

let none_is_open () = List.iter close_in (List.init 13 (fun _ -> open_in "a"))

(* Channels to close, which take no room to remember. *)
let input = ref stdin
let output = ref stderr

let () =
  close_out (open_out "a");
  input := open_in "a";
  close_in !input;
  output := open_out "b";
  close_out !output;
  let after () = close_in !input; close_out !output; none_is_open () in
  Sweep.run "open_in" ~after (fun () -> input := open_in "a");
  Sweep.run "open_out" ~after (fun () -> output := open_out "b");
  Sweep.run "close_out_noerr, when filled" ~after:none_is_open (fun () ->
      let channel = open_out "b" in
      Sweep.fill ();
      close_out_noerr channel)
