(* A loop around a wait sees each press once, however it bounces. *)

open Riot
open Check

let () =
  Button.with_ 0 (fun button ->
      while Button.wait_press ~timeout_ms:1000 button = Ok () do
        say "press"
      done);
  ignore (Button.on_change (Button.open_ 0) (fun pressed -> say "%b" pressed))
