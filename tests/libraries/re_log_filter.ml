(* Picks log lines apart with Perl, POSIX and glob patterns. *)
(* test: library=re/re.cma *)
let entry = Re.Perl.compile_pat {|^(\d\d):(\d\d) \[(\w+)\] (.*?)(?: id=([0-9a-f]+))?$|}
let address = Re.Posix.compile_pat "[0-9]+(\\.[0-9]+){3}"
let separators = Re.(compile (rep1 (alt [ space; set ",;" ])))

let () =
  let glob = Re.compile (Re.Glob.glob ~anchored:true ~expand_braces:true (read_line ())) in
  try
    while true do
      let line = read_line () in
      match Re.exec_opt entry line with
      | None -> Printf.printf "unreadable: %s\n" line
      | Some groups ->
          let get = Re.Group.get groups in
          let text = Re.replace address ~f:(fun g -> String.make (String.length (Re.Group.get g 0)) '#') (get 4) in
          let words = Re.split separators text in
          Printf.printf "minute %d %s id %s: %s; files: %s\n"
            ((int_of_string (get 1) * 60) + int_of_string (get 2))
            (get 3)
            (if Re.Group.test groups 5 then get 5 else "-")
            (String.concat "|" words)
            (String.concat " " (List.filter (Re.execp glob) words))
    done
  with End_of_file -> ()
