(* The collector skips the frames that have not changed. Returns, exceptions and effects all leave them. *)
(* test: memory=64K no-sweep *)

open Effect.Deep

type _ Effect.t += Pause : int -> int Effect.t

exception Back of int * string

let churn n = List.length (List.init n (fun i -> Sys.opaque_identity (i, i)))

let rec descend round depth =
  let held = Sys.opaque_identity (string_of_int (round * depth), ref [ depth ]) in
  let below () =
    if depth > 0 then descend round (depth - 1)
    else if round mod 2 = 0 then raise (Back (churn 30, fst held))
    else Effect.perform (Pause (churn 30))
  in
  let result =
    if depth mod 50 = 25 then try below () with Back (n, text) -> n + String.length text + churn 30
    else below ()
  in
  snd held := result :: !(snd held);
  let extra = if depth mod 60 = 0 then Effect.perform (Pause depth) + churn 20 else 0 in
  (List.fold_left ( + ) extra !(snd held) + int_of_string (fst held)) mod 10_007

let () =
  let depth = read_int () and waiting = Queue.create () in
  let effc (type a) (request : a Effect.t) =
    match request with
    | Pause n -> Some (fun (k : (a, unit) continuation) -> Queue.add (fun () -> continue k (n + 1)) waiting)
    | _ -> None
  in
  for round = 1 to 4 do
    try_with (fun () -> Printf.printf "%d\n" (descend round depth)) () { effc };
    if round mod 2 = 0 then
      while not (Queue.is_empty waiting) do
        Queue.take waiting ()
      done
  done
