(* Checks that data made at start-up does not keep alive what is later hung on it. *)
type stream = Cons of int * stream Lazy.t

let rec from k = Cons (k, lazy (from (k + 1)))
let rec skip n (Cons (k, rest)) = if n = 0 then k else skip (n - 1) (Lazy.force rest)
let queue = Queue.create ()
let () = Queue.add 0 queue
let table = Hashtbl.create 4
let () = Hashtbl.add table 0 [ 0 ]
let current = ref (from 0)

let turn i =
  Queue.add i queue;
  Hashtbl.add table i [ i ];
  Hashtbl.remove table (i - 1);
  (let (Cons (_, rest)) = !current in current := Lazy.force rest);
  Queue.pop queue

let () =
  let n = read_int () and sum = ref 0 in
  for i = 1 to n do
    sum := (!sum + turn i + turn i) land 0xFFFFF;
    Hashtbl.remove table i
  done;
  Printf.printf "%d %d\n" !sum (skip 3 !current)
