(* What a test guards must not run before the test, in a loop or at a recursive call. *)
let n = read_int ()
let show name value = Printf.printf "%s %d\n" name value

type _ kind = Number : int kind | Couple : (int * int) kind | Text : string kind

let repeat : type a. a kind -> a -> int -> int =
 fun kind value count ->
  let total = ref 0 and i = ref 0 in
  while !i < count do
    (match kind with
    | Number -> total := !total + (value * 3)
    | Couple -> total := !total + snd value
    | Text -> total := !total + String.length value);
    total := !total + List.length (List.init !i Fun.id);
    incr i
  done;
  !total

let () = show "kinds" (repeat Number n n + repeat Couple (1, n) n + repeat Text "abc" n + repeat Number n 0)

let rec drain (box : (int * int) option) k total =
  match box with None -> total | Some (a, b) -> if k = 0 then total else drain box (k - 1) (total + (a * b))

let () = show "options" (drain (Some (n, 2)) n 0 + drain None n 1)

type tree = Leaf | Tip of int | Node of tree * int * tree

let rec build depth = if depth = 0 then Leaf else if depth = 1 then Tip n else Node (build (depth - 1), depth, build (depth - 2))
let rec weigh = function Leaf -> 0 | Tip v -> v | Node (l, v, r) -> weigh l + v + weigh r
let rec visit f = function Leaf | Tip _ -> () | Node (l, v, r) -> visit f l; f v; visit f r

(* The base case depends on what earlier calls have done. *)
let fuel = ref n
let rec burn k = if !fuel = 0 then k else (decr fuel; let first = burn (k + 1) in first + burn (k * 2))
let rec divide k = if 100 / k > 50 then 1 else divide (k - 1) + divide (k - 2)

let () =
  let tree = build (n / 2) and order = ref 0 in
  visit (fun v -> order := ((!order * 7) + v) land 0xFFFF) tree;
  show "weight" (weigh tree + weigh Leaf + List.fold_left (fun sum f -> sum + f tree) 0 [ weigh; Fun.const 1 ]);
  show "order" !order;
  show "burn" (burn 1);
  show "divide" (try divide (n / 2) with Division_by_zero -> -1)
