(* The thermostat's decisions, which need no board. `ocaml-riot test` runs this. *)

let () =
  let heats ~heating celsius = Control.should_heat ~heating ~target:20. celsius in
  assert (heats ~heating:false (Some 19.5) && not (heats ~heating:false (Some 19.6)));
  assert (heats ~heating:true (Some 20.4) && not (heats ~heating:true (Some 20.5)));
  assert (not (heats ~heating:true None))

let () =
  let at hour mode = Control.target mode Schedule.default ~minute:(60 * hour) in
  assert (at 6 Auto = 20.5 && at 22 Auto = 16.);
  (* The evening's setting lasts past midnight. *)
  assert (at 3 Auto = 16.);
  assert (at 12 Off = 5.)

let () =
  assert (Command.parse "AT 06:30  21" = Ok (At (390, 21.)));
  List.iter (fun line -> assert (Result.is_error (Command.parse line))) [ "hold 31"; "time 24:00"; "log 0" ]
