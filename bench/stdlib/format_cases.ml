open Timing

let () =
  main
    [ ("list", fun size ->
        let list = ints size in
        let print = Format.(pp_print_list ~pp_sep:pp_print_space pp_print_int) in
        fun () -> String.length (Format.asprintf "@[<hov 2>%a@]" print list));
      ("fields", fun size () ->
        total (size / 4) (fun i -> String.length (Format.asprintf "@[<v>%s:@ %d@]" "count" i))) ]
