open Check

let run () =
  check "Board.cpu_id stays the same" (fun () ->
      let id = Riot.Board.cpu_id () in
      assert (id <> "" && id = Riot.Board.cpu_id ()))

let () = part "Board.cpu_id" run
