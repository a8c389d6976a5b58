(* Binary input keeps its CRs, and the Stdlib and Console agree on where a line has ended. *)
open Riot

let show = Printf.printf "%S\n"

let () =
  show (read_line ());
  set_binary_mode_in stdin true;
  show (really_input_string stdin 6);
  set_binary_mode_in stdin false;
  show (read_line ());
  Result.iter show (Console.read_line ());
  show (read_line ())
