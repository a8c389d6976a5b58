(* The Stdlib's files, in a new folder that is removed afterwards. *)

open Check

let fails f = match f () with _ -> false | exception Sys_error _ -> true

let write ?(flags = [ Open_creat; Open_trunc ]) path contents =
  let channel = open_out_gen (Open_wronly :: Open_binary :: flags) 0o644 path in
  output_string channel contents;
  close_out channel

let with_in path f =
  let channel = open_in_bin path in
  Fun.protect ~finally:(fun () -> close_in channel) (fun () -> f channel)

let rest channel = really_input_string channel (in_channel_length channel - pos_in channel)
let read path = with_in path rest
let names folder = String.concat " " (List.sort compare (Array.to_list (Sys.readdir folder)))

let rec remove path =
  if Sys.is_directory path then begin
    Array.iter (fun name -> remove (Filename.concat path name)) (Sys.readdir path);
    Sys.rmdir path
  end
  else Sys.remove path

let rec unused n =
  let name = "self-test-" ^ string_of_int n in
  if Sys.file_exists name then unused (n + 1) else name

(* [f] gets a function that gives the path of a name in the folder. *)
let in_folder name f =
  check ("Files: " ^ name) (fun () ->
      let folder = unused 0 in
      Sys.mkdir folder 0o755;
      Fun.protect ~finally:(fun () -> remove folder) (fun () -> f (Filename.concat folder)))

let contents () =
  in_folder "what is written is read back" (fun path ->
      write (path "a") (pattern 700);
      assert (read (path "a") = pattern 700);
      with_in (path "a") (fun channel ->
          seek_in channel 699;
          assert (rest channel = String.sub (pattern 700) 699 1);
          assert (match input_char channel with _ -> false | exception End_of_file -> true)));
  in_folder "open flags" (fun path ->
      assert (fails (fun () -> write ~flags:[] (path "a") ""));
      write ~flags:[ Open_creat; Open_excl ] (path "a") "one";
      assert (fails (fun () -> write ~flags:[ Open_creat; Open_excl ] (path "a") ""));
      write ~flags:[ Open_append ] (path "a") " two";
      write ~flags:[] (path "a") "O";
      text "One two" (read (path "a"));
      write (path "a") "1";
      text "1" (read (path "a")));
  in_folder "values are stored" (fun path ->
      let channel = open_out_bin (path "a") in
      output_value channel (7, "seven", [ 1.5 ]);
      close_out channel;
      assert (with_in (path "a") input_value = (7, "seven", [ 1.5 ])))

let with_out path f =
  let channel = open_out_bin path in
  Fun.protect ~finally:(fun () -> close_out channel) (fun () ->
      f (fun contents -> output_string channel contents; flush channel))

let open_files () =
  in_folder "a reader sees what a writer has flushed" (fun path ->
      with_out (path "a") @@ fun add ->
      with_in (path "a") @@ fun reader ->
      List.iter (fun piece -> add piece; text piece (rest reader)) [ "one"; "two" ]);
  in_folder "an open file can be renamed" (fun path ->
      with_out (path "a") (fun add -> add "one"; Sys.rename (path "a") (path "b"); add " two");
      text "b" (names (path "."));
      text "one two" (read (path "b")));
  in_folder "an open file outlives its name" (fun path ->
      write (path "a") "old";
      with_in (path "a") (fun reader ->
          Sys.remove (path "a");
          text "" (names (path "."));
          write (path "a") "new";
          text "old" (rest reader));
      text "new" (read (path "a")))

let folders () =
  in_folder "folders are listed, with names as they were given" (fun path ->
      Sys.mkdir (path "inner") 0o755;
      write (path "inner/A long name, in Two cases.text") "";
      write (path "inner/b") "";
      text "A long name, in Two cases.text b" (names (path "inner"));
      assert (fails (fun () -> Sys.rmdir (path "inner")));
      assert (fails (fun () -> Sys.rename (path "inner") (path "inner/inner"))));
  in_folder "a rename replaces the old file" (fun path ->
      write (path "a") "old";
      write (path "b") "new";
      Sys.rename (path "b") (path "a");
      text "new" (read (path "a"));
      text "a" (names (path ".")));
  in_folder "a missing file is named in the error" (fun path ->
      text (path "a: No such file or directory") (try read (path "a") with Sys_error why -> why))

let run () =
  match Sys.readdir "." with
  | _ -> contents (); open_files (); folders ()
  | exception Sys_error why -> check "Files" (fun () -> skip ("there is no file system (" ^ why ^ ")"))

let () = part "Files" run
