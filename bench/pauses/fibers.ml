(* Many waiting fibers, which take turns. Each holds a few frames and blocks. *)

open Effect.Deep
open Steps

type _ Effect.t += Yield : int -> int Effect.t

let rec work history =
  let time = Effect.perform (Yield (List.hd history)) in
  work [ time; List.hd history ]

let rec nest depth = if depth = 0 then work [ 0 ] else depth + nest (depth - 1)

let fibers size steps =
  let waiting = Queue.create () in
  let effc (type a) (request : a Effect.t) =
    match request with
    | Yield value -> Some (fun (k : (a, int) continuation) -> Queue.add (k : (int, int) continuation) waiting; value)
    | _ -> None
  in
  repeat (size + steps) (fun time ->
      if time < size then try_with nest (random 4) { effc } else continue (Queue.take waiting) time)

let () = run [ ("fibers", 94, fibers) ]
