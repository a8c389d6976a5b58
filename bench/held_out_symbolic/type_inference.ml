(* Infers the types of lambda terms by unification, and counts those that have none. *)

type term = Var of int | Number | Lambda of term | Apply of term * term | Pair of term * term
type ty = Int | Arrow of ty * ty | Product of ty * ty | Unknown of ty option ref

exception Mismatch

let rec resolve = function Unknown { contents = Some t } -> resolve t | t -> t

let rec occurs cell t =
  match resolve t with
  | Int -> false
  | Unknown other -> cell == other
  | Arrow (a, b) | Product (a, b) -> occurs cell a || occurs cell b

let rec unify a b =
  match (resolve a, resolve b) with
  | Int, Int -> ()
  | Unknown x, Unknown y when x == y -> ()
  | Unknown cell, t | t, Unknown cell -> if occurs cell t then raise Mismatch else cell := Some t
  | Arrow (a, b), Arrow (c, d) | Product (a, b), Product (c, d) -> unify a c; unify b d
  | _ -> raise Mismatch

let rec infer scope = function
  | Number -> Int
  | Var index -> List.nth scope index
  | Lambda body ->
    let argument = Unknown (ref None) in
    Arrow (argument, infer (argument :: scope) body)
  | Pair (a, b) ->
    let first = infer scope a in
    Product (first, infer scope b)
  | Apply (f, x) ->
    let result = Unknown (ref None) and callee = infer scope f in
    unify callee (Arrow (infer scope x, result));
    result

let rec size t = match resolve t with Arrow (a, b) | Product (a, b) -> 1 + size a + size b | _ -> 1
let seed = ref 11

let below limit =
  seed := !seed * 2053 mod 65521;
  !seed mod limit

let rec term bound depth =
  match if depth = 0 then 0 else 1 + below 4 with
  | 0 -> if bound = 0 || below 9 = 0 then Number else Var (below bound)
  | 1 | 2 -> Lambda (term (bound + 1) (depth - 1))
  | kind ->
    let left = term bound (depth - 1) in
    let right = term bound (depth - 1) in
    if kind = 3 then Apply (left, right) else Pair (left, right)

let () =
  let sizes = ref 0 and rejected = ref 0 in
  for _ = 1 to read_int () do
    match infer [] (term 0 6) with t -> sizes := !sizes + size t | exception Mismatch -> incr rejected
  done;
  Printf.printf "%d %d\n" !sizes !rejected
