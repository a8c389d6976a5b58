(* The C stacks. These checks come last, so that the peaks are those of all the others. *)

open Check

type stack = Interrupts | Output

external paint : unit -> unit = "stack_paint"
external peak : stack -> int = "stack_peak"
external size : stack -> int = "stack_size"

let has_room (peak, size) =
  Printf.printf "     %d of %d bytes\n" peak size;
  within (1, size * 3 / 4) peak

let measured stack ~needs () = if size stack = 0 then skip needs else has_room (peak stack, size stack)

let run () =
  check "Stack: a quarter of the program's was never used" (fun () ->
      match (Riot.Memory.usage ()).c_stack with
      | None -> skip "the simulator has none"
      | Some usage -> has_room usage);
  check "Stack: a quarter of the interrupts' was never used"
    (measured Interrupts ~needs:"needs a Cortex-M");
  check "Stack: a quarter of the output thread's was never used"
    (measured Output ~needs:"needs a Cortex-M and OCAML_OUTPUT_BUFFER")
