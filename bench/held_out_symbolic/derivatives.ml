(* Differentiates an expression several times, simplifies it, and evaluates it modulo a prime. *)

type t = X | Const of int | Sum of t * t | Times of t * t | Power of t * int

let prime = 10007

let rec simplify = function
  | Sum (a, b) -> (
    match (simplify a, simplify b) with
    | Const 0, e | e, Const 0 -> e
    | Const a, Const b -> Const ((a + b) mod prime)
    | a, b -> if a = b then Times (Const 2, a) else Sum (a, b))
  | Times (a, b) -> (
    match (simplify a, simplify b) with
    | Const 0, _ | _, Const 0 -> Const 0
    | Const 1, e | e, Const 1 -> e
    | Const a, Const b -> Const (a * b mod prime)
    | Const a, Times (Const b, e) -> Times (Const (a * b mod prime), e)
    | a, b -> Times (a, b))
  | Power (_, 0) -> Const 1
  | Power (e, 1) -> simplify e
  | Power (e, k) -> Power (simplify e, k)
  | e -> e

let rec derive = function
  | X -> Const 1
  | Const _ -> Const 0
  | Sum (a, b) -> Sum (derive a, derive b)
  | Times (a, b) -> Sum (Times (derive a, b), Times (a, derive b))
  | Power (e, k) -> Times (Const k, Times (Power (e, k - 1), derive e))

let rec evaluate x = function
  | X -> x
  | Const c -> c
  | Sum (a, b) -> (evaluate x a + evaluate x b) mod prime
  | Times (a, b) -> evaluate x a * evaluate x b mod prime
  | Power (e, k) -> if k = 0 then 1 else evaluate x e * evaluate x (Power (e, k - 1)) mod prime

let rec repeat count f x = if count = 0 then x else repeat (count - 1) f (f x)

let () =
  let check = ref 0 in
  for i = 1 to read_int () do
    let inner = Sum (Power (X, 2), Const (i mod 5)) in
    let e = Times (Power (inner, 2 + (i mod 3)), Sum (Times (Const (1 + (i mod 7)), X), Const 3)) in
    check := evaluate ((!check + i) mod prime) (repeat 4 (fun e -> simplify (derive e)) e)
  done;
  Printf.printf "%d\n" !check
