let attempt what f =
  match f () with
  | text -> Printf.printf "%s: %s\n" what text
  | exception Sys_error message -> Printf.printf "%s: Sys_error %s\n" what message

let write ?(flags = [ Open_trunc ]) path text =
  let file = open_out_gen (Open_wronly :: Open_creat :: flags) 0o666 path in
  output_string file text;
  close_out file;
  "written"

let read ?(from = 0) path =
  let file = open_in path in
  seek_in file from;
  let text = really_input_string file (in_channel_length file - from) in
  close_in file;
  text

let list path = String.concat " " (List.sort compare (Array.to_list (Sys.readdir path)))

let () =
  attempt "missing" (fun () -> read "a");
  attempt "write" (fun () -> write "a" "a longer text");
  attempt "truncate" (fun () -> write "a" "one");
  attempt "append" (fun () -> write ~flags:[ Open_append ] "a" " two");
  attempt "exclusive" (fun () -> write ~flags:[ Open_excl ] "a" "three");
  attempt "read" (fun () -> read ~from:2 "./a");
  Sys.mkdir "folder" 0o777;
  attempt "hidden" (fun () -> write "folder/.b" "hidden");
  attempt "list" (fun () -> list "." ^ ", " ^ list "folder/");
  attempt "replace" (fun () -> Sys.rename "folder/.b" "folder/../a"; read "a");
  attempt "rename nothing" (fun () -> Sys.rename "b" "c"; "renamed");
  attempt "remove a folder" (fun () -> Sys.remove "folder"; "removed");
  attempt "rmdir a file" (fun () -> Sys.rmdir "a"; "removed");
  assert (Sys.is_directory "." && Sys.is_directory "folder" && not (Sys.is_directory "a"));
  Sys.rmdir "folder";
  Sys.remove "a";
  attempt "remove again" (fun () -> Sys.remove "a"; "removed");
  attempt "list nothing" (fun () -> list "folder");
  attempt "left" (fun () -> list (Sys.getcwd ()))
