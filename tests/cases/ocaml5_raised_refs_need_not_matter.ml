(* The output does not depend on what the exception clause of a handler writes, but the analysis must know it. *)
type _ Effect.t += Y : unit Effect.t
exception Count of int ref
let () =
  let n = read_int () in
  let r = ref 0 in
  (try if n > 0 then raise (Count r) with Count c -> c := n);
  (match Effect.perform Y; raise (Count r) with
  | () -> ()
  | exception Count c -> c := n - 7
  | effect Y, k -> Effect.Deep.continue k ());
  print_int !r; print_newline ()
