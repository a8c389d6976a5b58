(* Raises into an arena that has as many cells free as the input says. *)

exception Sensor of int
let hoard = ref []
let () = at_exit (fun () -> if List.length !hoard < 0 then print_string "")
let () = Printexc.register_printer (function Sensor n -> Some (Printf.sprintf "sensor %d" n) | _ -> None)
let () =
  let spare = read_int () in
  let e = Sensor spare in
  (try while true do hoard := 0 :: !hoard done with Out_of_memory -> ());
  for _ = 1 to spare do hoard := List.tl !hoard done;
  raise e
