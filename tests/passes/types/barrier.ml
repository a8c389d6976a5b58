(* A store of a static object needs no barrier, and one of a new block does. *)
let get () = input_byte stdin
let rec cells n = if n = 0 then [] else ref "" :: cells (n - 1)
let () = match cells (get ()) with
  | a :: b :: _ -> a := "static"; b := String.make (get ()) 'x'; print_string !a; print_string !b
  | _ -> ()
