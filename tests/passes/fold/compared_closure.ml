(* A closure that is compared is made anew, and another is static. *)
let get () = input_byte stdin
let rec made n = if n = 0 then [] else ((fun x -> x + 1), if n > 3 then succ else fun x -> x + 2) :: made (n - 1)
let () = match made (get ()) with
  | (a, f) :: (b, _) :: _ -> print_int (if a == b then 0 else f 1)
  | _ -> ()
