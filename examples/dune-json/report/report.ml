let to_json ~board ~uptime_ms ~celsius =
  Yojson.Safe.to_string
    (`Assoc
      [ ("board", `String board);
        ("uptime_ms", `Intlit (Int64.to_string uptime_ms));
        ("celsius", Option.fold celsius ~none:`Null ~some:(fun c -> `Float c)) ])
