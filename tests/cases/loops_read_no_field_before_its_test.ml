(* A loop matches on a value that it does not change. Every constructor has a first field, so that may
   be read before the loop, but what the field holds is known only after the match. *)

type point = { x : int; y : int }
type shape = Count of int | Point of point | Name of string | Scale of float

let rec area shape turns total =
  match shape with
  | Count count -> total + count
  | Name name -> String.length name
  | Scale scale -> truncate scale
  | Point { x; y } -> if turns = 0 then total else area shape (turns - 1) (total + (x * y))

(* Arithmetic on a block would leave the collector a pointer to nowhere. *)
let rec multiples shape turns all =
  match shape with
  | Count count -> if turns = 0 then all else multiples shape (turns - 1) ((count * 7) :: all)
  | Point point -> point.x :: List.init turns succ
  | Name name -> [ String.length name ]
  | Scale scale -> [ truncate (scale *. 2.) ]

let () =
  let n = read_int () in
  [ Count (n * 1000003); Point { x = n; y = n + 1 }; Name (string_of_int n); Scale (float n) ]
  |> List.iter (fun shape ->
         Printf.printf "%d %d\n" (area shape 5 0) (List.fold_left ( + ) 0 (multiples shape 3 [])))
