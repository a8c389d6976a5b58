(* Plans the speeds of a plotter's moves, and steps its two motors along them. *)

type move = { dx : int; dy : int; mutable entry : int; mutable leave : int }
type motor = { mutable position : int; mutable phase : int }

let root n =
  let rec refine x =
    let next = (x + (n / x)) / 2 in
    if next >= x then x else refine next
  in
  if n < 2 then n else refine n

let length m = max (abs m.dx) (abs m.dy)
let reachable speed m = root ((speed * speed) + (800 * length m))
let corner a b = if (a.dx * b.dx) + (a.dy * b.dy) > 0 then 300 else 40

let plan moves =
  let last = Array.length moves - 1 in
  for i = last downto 1 do
    moves.(i).entry <- min (corner moves.(i - 1) moves.(i)) (reachable moves.(i).leave moves.(i));
    moves.(i - 1).leave <- moves.(i).entry
  done;
  Array.iteri
    (fun i m ->
      m.leave <- min m.leave (reachable m.entry m);
      if i < last then moves.(i + 1).entry <- m.leave)
    moves

let coils = [| 0b1001; 0b0011; 0b0110; 0b1100 |]
let port = ref 0

let turn motor direction =
  motor.position <- motor.position + direction;
  motor.phase <- (motor.phase + direction) land 3;
  port := ((!port lsl 1) lxor coils.(motor.phase)) land 0xFFFF

(* Gives the microseconds that the move takes. *)
let execute x y m =
  let steps = length m in
  let error_x = ref (steps / 2) and error_y = ref (steps / 2) and time = ref 0 in
  for step = 1 to steps do
    error_x := !error_x - abs m.dx;
    error_y := !error_y - abs m.dy;
    if !error_x < 0 then (error_x := !error_x + steps; turn x (compare m.dx 0));
    if !error_y < 0 then (error_y := !error_y + steps; turn y (compare m.dy 0));
    time := !time + (1_000_000 / (20 + m.entry + ((m.leave - m.entry) * step / steps)))
  done;
  !time

let () =
  let n = read_int () in
  let x = { position = 0; phase = 0 } and y = { position = 0; phase = 0 } and total = ref 0 in
  for i = 1 to n do
    let move k = { dx = ((i + k) * 37 mod 61) - 30; dy = (i * k * 11 mod 47) - 23; entry = 0; leave = 0 } in
    let moves = Array.init 12 move in
    plan moves;
    total := Array.fold_left (fun sum m -> (sum + execute x y m) mod 9_999_991) !total moves
  done;
  Printf.printf "%d %d %d %d\n" !total x.position y.position !port
