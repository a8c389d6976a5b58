(* One [perform] and one [continue] per repetition. Needs OCaml 5. *)

open Effect.Deep

type _ Effect.t += Next : int -> int Effect.t

let count n =
  let value = ref 0 in
  for _ = 1 to n do
    value := Effect.perform (Next !value)
  done;
  !value

let effc (type a) (request : a Effect.t) =
  match request with
  | Next value -> Some (fun (k : (a, _) continuation) -> continue k (value + 1))
  | _ -> None

let () = print_int (try_with count (read_int ()) { effc })
