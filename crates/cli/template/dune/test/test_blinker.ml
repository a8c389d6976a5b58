let () =
  Riot_sim.start ();
  App.Blinker.start ~ms:1000;
  Riot_sim.advance ~ms:1500;
  assert (Riot_sim.led 0);
  Riot_sim.advance ~ms:1000;
  assert (not (Riot_sim.led 0))
