(* The C stacks. These checks come last, so that the peaks are those of all the others. *)

open Check

external paint : unit -> unit = "interrupt_stack_paint"
external interrupt_size : unit -> int = "interrupt_stack_size"
external interrupt_peak : unit -> int = "interrupt_stack_peak"

let has_room ~peak ~size =
  Printf.printf "     %d of %d bytes\n" peak size;
  within (1, size * 3 / 4) peak

let run () =
  check "Stack: a quarter of the thread's was never used" (fun () ->
      match (Riot.Memory.usage ()).c_stack with
      | None -> skip "the simulator has none"
      | Some (peak, size) -> has_room ~peak ~size);
  check "Stack: a quarter of the interrupts' was never used" (fun () ->
      if interrupt_size () = 0 then skip "it is measured on Cortex-M only";
      has_room ~peak:(interrupt_peak ()) ~size:(interrupt_size ()))
