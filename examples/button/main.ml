(* A debounced button. The top level ends at once, and the handler keeps the program alive. *)

open Riot

let presses = ref 0

let on_change pressed =
  Led.set 0 pressed;
  if pressed then begin
    incr presses;
    Printf.printf "press %d\n" !presses
  end

let () =
  ignore (Button.on_change (Button.open_ 0) on_change);
  print_endline "Press the button."
