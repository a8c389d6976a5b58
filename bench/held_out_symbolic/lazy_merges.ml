(* Merges lazy streams of smooth numbers, and sorts their residues through a pairing heap. *)

type 'a stream = Cons of 'a * 'a stream Lazy.t
type 'a heap = Empty | Heap of 'a * 'a heap list

let rec map f (Cons (x, rest)) = Cons (f x, lazy (map f (Lazy.force rest)))

let rec merge (Cons (x, xs) as a) (Cons (y, ys) as b) =
  if x < y then Cons (x, lazy (merge (Lazy.force xs) b))
  else if y < x then Cons (y, lazy (merge a (Lazy.force ys)))
  else Cons (x, lazy (merge (Lazy.force xs) (Lazy.force ys)))

let smooth p q r =
  let rec all = Cons (1, lazy (merge (map (( * ) p) all) (merge (map (( * ) q) all) (map (( * ) r) all)))) in
  all

let rec fold count f sum (Cons (x, rest)) =
  if count = 0 then sum else fold (count - 1) f (f sum x) (Lazy.force rest)

let meld a b =
  match (a, b) with
  | Empty, h | h, Empty -> h
  | Heap (x, xs), Heap (y, ys) -> if x <= y then Heap (x, b :: xs) else Heap (y, a :: ys)

let rec pair = function [] -> Empty | [ h ] -> h | a :: b :: rest -> meld (meld a b) (pair rest)
let rec drain = function Empty -> [] | Heap (x, rest) -> x :: drain (pair rest)

let () =
  let check = ref 0 in
  for i = 1 to read_int () do
    let insert heap x = meld (Heap ((x + !check) mod 1009, [])) heap in
    let sorted = drain (fold 120 insert Empty (smooth 2 3 (5 + (2 * (i mod 4))))) in
    check := List.fold_left (fun sum x -> ((sum * 3) + x) mod 100_003) 0 sorted
  done;
  Printf.printf "%d\n" !check
