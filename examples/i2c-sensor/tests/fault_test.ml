(* A fault on the bus reaches the caller, and the next reading is right. `ocaml-riot test` runs this. *)

let () =
  let answers = Queue.of_seq (List.to_seq [ Ok "\x19\x40"; Error `Arbitration_lost; Ok "\xe7\x00" ]) in
  Riot_sim.i2c ~bus:0 ~addr:0x50 (fun _ _ -> Queue.pop answers);
  let sensor = Tmp1075.create ~addr:0x50 (Riot.I2c.open_ 0) in
  assert (Tmp1075.celsius sensor = Ok 25.25);
  assert (Tmp1075.celsius sensor = Error `Arbitration_lost);
  assert (Tmp1075.celsius sensor = Ok (-25.))
