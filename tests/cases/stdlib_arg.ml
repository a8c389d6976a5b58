(* Checks Arg on command lines that are read from the input. *)
let parse line =
  let verbose = ref false and count = ref 0 and gain = ref 0. and name = ref "" in
  let words = ref [] in
  let add word = words := word :: !words in
  let options =
    Arg.align
      [ ("-v", Arg.Set verbose, " Say more");
        ("-q", Arg.Clear verbose, " Say less");
        ("-n", Arg.Set_int count, "N Samples");
        ("-gain", Arg.Set_float gain, "G Gain");
        ("-name", Arg.Set_string name, "NAME Sensor");
        ("-mode", Arg.Symbol ([ "fast"; "slow" ], add), " Speed");
        ("-pair", Arg.Tuple [ Arg.Int (fun n -> count := !count + n); Arg.Float (fun x -> gain := !gain +. x) ], " Both");
        ("--", Arg.Rest_all (List.iter add), " The rest") ]
  in
  let argv = Array.of_list ("tool" :: String.split_on_char ' ' line) in
  match Arg.parse_argv ~current:(ref 0) argv options add "usage: tool" with
  | () -> Printf.printf "%b %d %g %S %s\n" !verbose !count !gain !name (String.concat "," (List.rev !words))
  | exception Arg.Bad message -> print_endline (List.hd (String.split_on_char '\n' message))
  | exception Arg.Help message -> print_string message

let () = for _ = 1 to 4 do parse (read_line ()) done
