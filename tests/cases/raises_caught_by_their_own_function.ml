(* Raises that become jumps, and handlers that must stay for what else their bodies raise. *)
let n = read_int ()
let show name value = Printf.printf "%s %d\n" name value
let items = Array.init n (fun i -> i * i)

exception Found of int
exception Other

let attempt name body =
  match body () with
  | value -> show name value
  | exception e -> Printf.printf "%s %s\n" name (match e with Found _ -> "found" | Exit -> "exit" | Other -> "other" | Invalid_argument text -> text | Division_by_zero -> "zero" | _ -> "?")

let search last wanted =
  let seen = ref 0 in
  try
    for i = 0 to last do
      incr seen;
      if items.(i) = wanted then raise (Found i);
      if items.(i) > 2 * wanted then raise Exit;
      if 100 / (wanted - i) = 1 then raise Other
    done;
    -1
  with Found i -> i + !seen | Exit -> - !seen

let () =
  List.iter
    (fun (last, wanted) -> attempt "search" (fun () -> search last wanted))
    [ (n - 1, 16); (n - 1, 15); (n, 1000); (n - 1, 1000); (n, 2); (n, 70) ]

(* The handler also catches what the checks raise. *)
let checked i divisor =
  let stage = ref 0 in
  try
    if i = 3 then raise Exit;
    stage := 1;
    let item = items.(i) in
    stage := 2;
    item / divisor
  with Exit -> -1 | Invalid_argument _ -> -10 - !stage | Division_by_zero -> -20 - !stage

let () = for i = 2 to 4 do show "checked" (checked i (i - 4) + checked (i * n) 1) done

let nested k =
  try
    (try
       if k = 0 then raise Exit;
       if k = 1 then raise Other;
       if k = 2 then raise (Found k);
       if k = 3 then raise Not_found;
       k
     with Exit -> raise (Found 10) | Found 2 as e -> raise e)
    + 100
  with Other -> 200 | Found v when v > 5 -> v

let () = for k = n - n to 4 do attempt "nested" (fun () -> nested k) done

(* Each call has an exception of its own. *)
let rec local depth outer =
  let exception Stop in
  try
    if depth = 0 then outer ();
    if depth land 1 = 1 then local (depth - 1) (fun () -> raise Stop) else if depth > n then raise Stop else 1 + local (depth - 1) outer
  with Stop -> depth * 10

let () = show "local" (local n ignore + local (2 * n) ignore)

(* Only one path of the body calls, and the loop around it goes on after each exception. *)
let rec deep k = if k = 0 then raise Other else 1 + deep (k - 1)

let () =
  let total = ref 0 in
  for i = 0 to n do
    total := !total + (try if i land 1 = 0 then i else if i land 2 = 0 then raise Other else deep i with Other -> 1000)
  done;
  show "paths" !total
