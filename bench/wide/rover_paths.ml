(* Plans a rover's paths over a grid of terrain costs with A*. *)

type cell = { x : int; y : int }

module Frontier = Set.Make (struct
  type t = int * cell

  let compare = compare
end)

let side = 14

let terrain seed =
  Array.init side (fun y ->
      Array.init side (fun x ->
          match ((x * 7) + (y * 13) + (x * y * seed)) mod 11 with 0 | 5 -> None | k -> Some (1 + (k land 3))))

let neighbours { x; y } =
  [ { x = x + 1; y }; { x; y = y + 1 }; { x = x - 1; y }; { x; y = y - 1 } ]
  |> List.filter (fun { x; y } -> x >= 0 && y >= 0 && x < side && y < side)

let distance a b = abs (a.x - b.x) + abs (a.y - b.y)

let plan grid start goal =
  let cost = Array.make_matrix side side max_int and from = Array.make_matrix side side None in
  let rec path cell rest =
    match from.(cell.y).(cell.x) with None -> rest | Some before -> path before (cell :: rest)
  in
  let relax here frontier next =
    match grid.(next.y).(next.x) with
    | Some step when cost.(here.y).(here.x) + step < cost.(next.y).(next.x) ->
      let total = cost.(here.y).(here.x) + step in
      cost.(next.y).(next.x) <- total;
      from.(next.y).(next.x) <- Some here;
      Frontier.add (total + (2 * distance next goal), next) frontier
    | Some _ | None -> frontier
  in
  let rec search frontier =
    match Frontier.min_elt_opt frontier with
    | None -> None
    | Some (_, here) when here = goal -> Some (path goal [])
    | Some ((_, here) as best) ->
      search (List.fold_left (relax here) (Frontier.remove best frontier) (neighbours here))
  in
  cost.(start.y).(start.x) <- 0;
  search (Frontier.singleton (0, start))

let () =
  let n = read_int () in
  let sum = ref 0 and blocked = ref 0 in
  for i = 1 to n do
    match plan (terrain i) { x = i mod 3; y = 0 } { x = side - 1; y = side - 1 - (i mod 4) } with
    | Some path -> sum := List.fold_left (fun s c -> ((s * 3) + c.x + c.y) land 0xFFFFF) !sum path
    | None -> incr blocked
  done;
  Printf.printf "%d %d\n" !sum !blocked
