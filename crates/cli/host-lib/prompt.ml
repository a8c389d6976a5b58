let () =
  Toploop.read_interactive_input := Riot_prompt.read;
  Riot_sim.log true
;;
