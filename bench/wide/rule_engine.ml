(* Simplifies and evaluates home-automation rules over an environment of readings. *)

module Names = Map.Make (String)

type operator = Add | Sub | Mul | Less | Equal

type expression =
  | Number of int
  | Reading of string
  | Binary of operator * expression * expression
  | If of expression * expression * expression
  | Let of string * expression * expression

exception Unknown of string

let apply operator a b =
  match operator with
  | Add -> a + b
  | Sub -> a - b
  | Mul -> a * b land 0xFFFF
  | Less -> Bool.to_int (a < b)
  | Equal -> Bool.to_int (a = b)

let rec evaluate env = function
  | Number n -> n
  | Reading name -> ( try Names.find name env with Not_found -> raise (Unknown name))
  | Binary (operator, a, b) -> apply operator (evaluate env a) (evaluate env b)
  | If (test, yes, no) -> evaluate env (if evaluate env test <> 0 then yes else no)
  | Let (name, value, body) -> evaluate (Names.add name (evaluate env value) env) body

let rec simplify = function
  | Binary (operator, a, b) -> (
    match (operator, simplify a, simplify b) with
    | _, Number a, Number b -> Number (apply operator a b)
    | (Add | Sub), e, Number 0 | Add, Number 0, e | Mul, e, Number 1 | Mul, Number 1, e -> e
    | _, a, b -> Binary (operator, a, b))
  | If (test, yes, no) -> (
    match simplify test with
    | Number 0 -> simplify no
    | Number _ -> simplify yes
    | test -> If (test, simplify yes, simplify no))
  | Let (name, value, body) -> Let (name, simplify value, simplify body)
  | (Number _ | Reading _) as leaf -> leaf

let names = [| "temperature"; "humidity"; "light"; "hour"; "door"; "setpoint"; "margin" |]
let seed = ref 1

let pick bound =
  seed := ((!seed * 1103) + 12345) land 0x7FFFF;
  (!seed lsr 4) mod bound

let rec rule depth =
  let child () = rule (depth - 1) in
  match if depth = 0 then pick 2 else 2 + pick 6 with
  | 0 -> Number (pick 4)
  | 1 -> Reading names.(pick (Array.length names))
  | 2 -> let test = child () in let yes = child () in If (test, yes, child ())
  | 3 -> let value = child () in Let ("margin", value, child ())
  | _ ->
    let operator = List.nth [ Add; Sub; Mul; Less; Equal ] (pick 5) in
    let left = child () in
    Binary (operator, left, child ())

let () =
  let n = read_int () in
  let sum = ref 0 and unknown = ref 0 in
  for _ = 1 to n do
    let rule = simplify (rule 4) in
    let readings = Array.to_seq (Array.sub names 0 6) |> Seq.map (fun name -> (name, pick 100)) in
    let env = Names.of_seq readings in
    for hour = 0 to 5 do
      match evaluate (Names.add "hour" hour env) rule with
      | value -> sum := ((!sum * 31) + value) land 0xFFFFFF
      | exception Unknown name -> unknown := !unknown + String.length name
    done
  done;
  Printf.printf "%d %d\n" !sum !unknown
