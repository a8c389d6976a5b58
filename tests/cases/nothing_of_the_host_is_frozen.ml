(* Checks that initialisation at build time sees the device's environment, not the host's. *)
(* test: ours *)
let path = Sys.getenv_opt "PATH"
let arguments = Array.length Sys.argv
let width = Sys.word_size, Sys.int_size

let () =
  Printf.printf "%s %d %s %d %d\n" (Option.value path ~default:"no PATH") arguments Sys.executable_name (fst width) (snd width)
