(* Does random things to files, in an empty current directory, and prints what comes of each.
   The input is the first seed, the number of seeds, and the most bytes to write at once. *)

let first, seeds, most = Scanf.scanf " %d %d %d" (fun first seeds most -> (first, seeds, most))
let state = ref 0

(* The same on every version of OCaml, and for every size of int. *)
let below bound =
  state := ((!state * 69069) + 12345) land 0x3fffffff;
  (!state lsr 10) mod bound

let pick choices = choices.(below (Array.length choices))
let folders = [| "d"; "Old" |]
let files = [| "a"; "a"; "log.1"; "README"; "day 1.csv"; "\195\169t\195\169"; "A name of thirty-one bytes.json" |]

let path () =
  let any () = pick (if below 3 = 0 then folders else files) in
  match below 24 with
  | 0 -> any () ^ pick [| "/"; "/."; "/a" |]
  | 1 -> pick folders ^ "/../" ^ any ()
  | 2 -> "./" ^ pick folders ^ "//" ^ any ()
  | 3 -> pick folders ^ "/" ^ pick folders ^ pick [| "/a"; "/.."; "/d" |]
  | 4 | 5 | 6 | 7 | 8 -> pick folders ^ "/" ^ any ()
  | _ -> any ()

let folder () = if below 3 = 0 then path () else pick folders ^ pick [| ""; ""; "/d"; "/Old" |]

let attempt what f =
  let outcome = try f () with Sys_error message -> message | End_of_file -> "end" in
  Printf.printf "%s: %s\n" what outcome

let act what f = attempt what (fun () -> f (); "done")
let summary text = Printf.sprintf "%d bytes, %x" (String.length text) (Hashtbl.hash (Digest.string text))
let sorted path = List.sort compare (Array.to_list (Sys.readdir path))

(* Runtimes read ahead by different amounts. A distant seek makes each forget what it has. *)
let read channel count =
  let position = pos_in channel in
  seek_in channel 1_000_000;
  seek_in channel position;
  let text = Buffer.create 16 in
  (try Buffer.add_channel text channel count with End_of_file -> ());
  summary (Buffer.contents text)

let contents path =
  let channel = open_in_bin path in
  Fun.protect ~finally:(fun () -> close_in channel) (fun () ->
      summary (really_input_string channel (in_channel_length channel)))

let readers = Array.make 3 None
let writers = Array.make 3 None

let close channels close slot =
  Option.iter (fun channel -> act (Printf.sprintf "close %d" slot) (fun () -> close channel)) channels.(slot);
  channels.(slot) <- None

let flags choices =
  let chosen = List.filter (fun (_, _, percent) -> below 100 < percent) choices in
  (String.concat "" (List.map (fun (letter, _, _) -> letter) chosen), List.map (fun (_, flag, _) -> flag) chosen)

let rare = [ ("x", Open_excl, 10); ("b", Open_binary, 30); ("s", Open_text, 10); ("n", Open_nonblock, 10) ]

let open_reader slot =
  close readers close_in slot;
  let path = path () in
  let letters, flags = flags ([ ("r", Open_rdonly, 80); ("c", Open_creat, 25); ("t", Open_trunc, 10) ] @ rare) in
  act (Printf.sprintf "reader %d of %s, %s" slot path letters) (fun () ->
      let channel = open_in_gen flags 0o644 path in
      if Sys.is_directory path then Fun.protect ~finally:(fun () -> close_in channel) (fun () -> ignore (input_char channel))
      else readers.(slot) <- Some channel)

let open_writer slot =
  close writers close_out slot;
  let path = path () in
  let letters, flags = flags ([ ("a", Open_append, 40); ("c", Open_creat, 80); ("t", Open_trunc, 25) ] @ rare) in
  let flags = if List.mem Open_append flags && below 2 = 0 then flags else Open_wronly :: flags in
  act (Printf.sprintf "writer %d of %s, %s" slot path letters) (fun () ->
      writers.(slot) <- Some (open_out_gen flags 0o644 path))

let change_names () =
  let on name path f = act (name ^ " " ^ path) (fun () -> f path) in
  let rename choose =
    let from = choose () in
    let target = choose () in
    (* Versions of Linux differ on why a file cannot move to "FOLDER/", if it lies in that folder. *)
    let is_moot = Filename.check_suffix target "/" && Sys.file_exists target in
    on ("rename " ^ from ^ " to") (if is_moot then Filename.chop_suffix target "/" else target) (Sys.rename from)
  in
  match below 10 with
  | 0 | 1 -> on "mkdir" (folder ()) (fun path -> Sys.mkdir path 0o755)
  | 2 -> on "rmdir" (folder ()) Sys.rmdir
  | 3 | 4 -> on "remove" (path ()) Sys.remove
  | 5 -> rename folder
  | _ -> rename path

(* Only the stock runtime holds output back, so nothing looks at the file before the flush. *)
let write slot channel =
  let count = below (if below 4 = 0 then most else 40) in
  act (Printf.sprintf "write %d to %d" count slot) (fun () ->
      output_string channel (String.init count (fun _ -> Char.chr (below 256))));
  if below 3 = 0 then change_names ();
  act "flush" (fun () -> flush channel)

let step () =
  let slot = below 3 in
  let using channels what f =
    Option.iter (fun channel -> attempt (Printf.sprintf "%s %d" what slot) (fun () -> f channel)) channels.(slot)
  in
  match below 20 with
  | 0 | 1 -> open_reader slot
  | 2 | 3 | 4 -> open_writer slot
  | 5 | 6 | 7 | 8 -> Option.iter (write slot) writers.(slot)
  | 9 | 10 -> using readers "read" (fun channel -> read channel (below most))
  | 11 ->
      using readers "seek reader" (fun channel ->
          seek_in channel (below (in_channel_length channel + 20));
          Printf.sprintf "%d of %d" (pos_in channel) (in_channel_length channel))
  | 12 ->
      using writers "seek writer" (fun channel ->
          let before = pos_out channel in
          seek_out channel (below (out_channel_length channel + 100));
          Printf.sprintf "%d to %d of %d" before (pos_out channel) (out_channel_length channel))
  | 13 -> if below 2 = 0 then close readers close_in slot else close writers close_out slot
  | 14 ->
      let path = path () in
      attempt (Printf.sprintf "look at %s, %b" path (Sys.file_exists path)) (fun () ->
          if Sys.is_directory path then String.concat "," (sorted path) else contents path)
  | _ -> change_names ()

let rec show_and_empty folder =
  List.iter
    (fun name ->
      let path = Filename.concat folder name in
      if Sys.is_directory path then (show_and_empty path; act path (fun () -> Sys.rmdir path))
      else (attempt path (fun () -> contents path); Sys.remove path))
    (sorted folder)

let () =
  for seed = first to first + seeds - 1 do
    Printf.printf "seed %d\n" seed;
    state := Hashtbl.hash seed;
    for _ = 1 to 200 do step () done;
    for slot = 0 to 2 do
      close readers close_in slot;
      close writers close_out slot
    done;
    show_and_empty "."
  done;
  exit 0
