(* Tuples and boxes that only seem as if they could be passed in pieces, and some that can. *)
let n = read_int ()
let show name a b = Printf.printf "%s %d %d\n" name a b

(* Results in the heap, through tail calls, with collections around each return. *)
let rec split = function
  | [] -> ([], [], "")
  | x :: rest ->
    let odd, even, text = split rest in
    sort x odd even text

and sort x odd even text =
  if x > 1000 then sort (x - 1000) odd even text
  else if x < 0 then failwith "negative"
  else if x land 1 = 1 then (x :: odd, even, text ^ "o")
  else (odd, x :: even, text ^ "e")

let () =
  let odd, even, text = split (List.init n (fun i -> i * 501)) in
  show text (List.length odd) (List.fold_left ( + ) 0 even);
  match split [ 1; -n ] with
  | _, _, text -> print_endline text
  | exception Failure text -> print_endline text

(* Two results of the same function are alive at once. *)
let rec tree depth =
  if depth = 0 then ([ depth ], [ n ])
  else
    let first = tree (depth - 1) in
    let second = tree (depth - 1) in
    (snd first @ fst second, depth :: snd second)

let () =
  let left, right = tree (n / 3) in
  show "tree" (List.fold_left ( + ) 0 left) (List.length right)

(* A record that changes between the call and the read. *)
type counter = { mutable count : int; step : int }

let rec watch bump counter k = if k = 0 then counter.count else (bump (); counter.step + watch bump counter (k - 1))

let () =
  let counter = { count = 0; step = n } in
  show "watch" (watch (fun () -> counter.count <- counter.count + 1) counter n) counter.count

(* Blocks whose identity shows. *)
let origin = (n, 0)
let rec home k = if k = 0 then origin else if k = 1 then (n, 0) else (let p = home (k - 2) in ignore (Sys.opaque_identity (ref k)); p)
let rec is_origin p k = if k = 0 then Bool.to_int (p == origin) else fst p + is_origin p (k - 1)
let () = show "identity" (Bool.to_int (home n == origin) + Bool.to_int (home (n + 1) == origin)) (is_origin (n, 0) 1 + is_origin origin n)

(* One argument tells what the other is. *)
type _ shape = Number : int shape | Couple : (int * int) shape | Triple : (int * int * int) shape

let rec total : type a. a shape -> a -> int -> int =
 fun shape value k ->
  if k > 0 then 1 + total shape value (k - 1)
  else match shape with Number -> value | Couple -> snd value | Triple -> let _, _, c = value in c

let () = show "shapes" (total Number n n + total Couple (1, n) n) (total Triple (1, 2, n) n)

(* A function that is also called through its closure. *)
let rec walk (x, y) = if x <= 0 then y else 1 + walk (x - 1, y + x)
let table = [| walk; (fun (x, y) -> x * y) |]
let () = show "closure" (walk (n, 1)) (table.(n land 1) (n, 2) + table.(1 - (n land 1)) (n, 3))

(* Numbers of one and two words among other arguments, in calls and in tail calls that permute them. *)
let rec mix (a : float) k (b : int64) (c : int32) =
  if k = 0 then int_of_float a + Int64.to_int b + Int32.to_int c
  else 1 + swap (Int64.add b 1L) (Int32.succ c) (a *. 1.5) (k - 1)

and swap b c a k =
  if k land 3 = 1 then 2 + swap (Int64.neg b) (Int32.neg c) (-.a) (k - 1)
  else if k land 3 = 2 then mix 2.5 k 7L (Int32.add c c)
  else mix (a +. 1.) k (Int64.mul b 3L) (Int32.mul c 5l)

let () = show "numbers" (mix (float n) n (Int64.of_int n) (Int32.of_int n)) (swap 1L 2l 3. (n + 1))

(* A local function gets its captures as arguments. *)
let scaled factor offset items =
  let rec go = function [] -> offset | x :: rest -> (x * factor) + go rest in
  go items + go (List.rev items)

let () = show "captures" (scaled n 1 [ 1; 2; n ]) (scaled 2 n [ n ])
