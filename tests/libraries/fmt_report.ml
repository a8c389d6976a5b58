(* Lays out a sensor report with Fmt's combinators. *)
(* test: library=fmt/fmt.cma *)
type sensor = { name : string; readings : float list; fault : (int, string) result option }

let sensor =
  Fmt.(braces (record ~sep:semi
    [ field "name" (fun s -> s.name) (quote string);
      field "readings" (fun s -> s.readings) (brackets (list ~sep:comma (float_dfrac 2)));
      field "fault" (fun s -> s.fault) (option ~none:(any "none") (Dump.result ~ok:int ~error:Dump.string)) ]))

let () =
  let n = read_int () in
  let make i =
    { name = Fmt.str "probe-%02d" i;
      readings = List.init (i * 4) (fun j -> float ((i * 37) + (j * j)) /. 8.);
      fault = (match i mod 3 with 0 -> None | 1 -> Some (Ok i) | _ -> Some (Error "no\tanswer")) }
  in
  Fmt.pr "@[<v>%a@]@." (Fmt.list sensor) (List.init n make);
  Fmt.pr "%a | %a@." Fmt.byte_size (n * 123456) Fmt.uint64_ns_span (Int64.of_int (n * 77777777));
  Fmt.pr "%a@." Fmt.(on_string (hex ())) (String.init (n * 7) (fun i -> Char.chr (40 + i)));
  Fmt.pr "@[<hov 2>%a@]@." Fmt.words (String.concat " " (List.init 40 (fun i -> string_of_int (i * i * n))))
