let dial = Dial.Dial_t.create ()

let () =
  Dial.Dial_t.set_angle dial Dial.dial_right;
  print_endline (string_of_int (Dial.dial_turn Dial.dial_most dial))
