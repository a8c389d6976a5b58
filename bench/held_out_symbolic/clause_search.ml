(* Decides random formulas of propositional logic, by propagation and backtracking. *)

exception Conflict

let assume literal clauses =
  List.filter_map
    (fun clause ->
      if List.mem literal clause then None
      else match List.filter (( <> ) (-literal)) clause with [] -> raise Conflict | rest -> Some rest)
    clauses

let decisions = ref 0

let rec solve model = function
  | [] -> model
  | first :: _ as clauses -> (
    let choose literal = solve (literal :: model) (assume literal clauses) in
    match List.find_opt (function [ _ ] -> true | _ -> false) clauses with
    | Some forced -> choose (List.hd forced)
    | None -> (
      incr decisions;
      try choose (List.hd first) with Conflict -> choose (-List.hd first)))

let seed = ref 5

let literal _ =
  seed := !seed * 7919 mod 104729;
  let variable = 1 + (!seed mod 12) in
  if !seed land 64 = 0 then variable else -variable

let () =
  let solved = ref 0 and weight = ref 0 in
  for _ = 1 to read_int () do
    match solve [] (List.init 54 (fun _ -> List.init 3 literal)) with
    | model -> incr solved; weight := List.fold_left ( + ) !weight model
    | exception Conflict -> ()
  done;
  Printf.printf "%d %d %d\n" !solved !weight !decisions
