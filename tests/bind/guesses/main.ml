let () =
  let row = Bytes.make 3 '.' in
  Hints.unsafe_sized_by_another 3 row;
  Printf.printf "%s %d %d\n" (Bytes.to_string row) Hints.wire_fast Wire.(Wire_params_t.speed (wire_params ()))
