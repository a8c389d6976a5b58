let () =
  Check.part "reboot" (fun () ->
      print_string "Rebooting, so the test should start again.\n";
      Riot.Board.reboot ())
