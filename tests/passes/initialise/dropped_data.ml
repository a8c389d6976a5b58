(* What the program may drop is built in the heap, and a module's own value is not. *)
let get () = input_byte stdin
let rec add list n = if n > 0 then (list := n :: !list; add list (n - 1))
let kept = ref []
let slot = ref (Some (ref []))
let rec keep n = if n > 0 then (keep (n - 1); kept := n :: !kept)
let () = match !slot with Some list -> slot := None; add list (get ()); keep (get ()); print_int (List.hd !list + List.hd !kept) | None -> ()
