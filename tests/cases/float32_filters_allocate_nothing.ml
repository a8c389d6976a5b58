(* No box is made for a variable, an element, a field, an argument or a result. *)
(* test: ours optimised *)

module F = Riot.Float32

type stage = { b0 : F.t; a1 : F.t; mutable z : F.t }
type meter = { label : string; window : F.Array.t; mutable at : int; mutable sum : F.t; mutable alarms : F.t list }

let peak = ref F.zero

let rec cascade stages x =
  match stages with
  | [] -> x
  | s :: rest ->
      let y = F.O.((s.b0 *. x) +. s.z) in
      s.z <- F.O.(x -. (s.a1 *. y));
      cascade rest y

let rec power x k = if k = 0 then F.one else F.mul x (power x (k - 1))

let record m x =
  m.sum <- F.O.(m.sum +. x -. F.Array.get m.window m.at);
  F.Array.set m.window m.at x;
  m.at <- (m.at + 1) mod F.Array.length m.window;
  if F.O.(x > F.of_float 1e6) then m.alarms <- x :: m.alarms

let run stages meters count =
  for i = 1 to count do
    let y = cascade stages (F.sin (F.of_int i)) in
    for k = 0 to Array.length meters - 1 do record meters.(k) (power y k) done;
    peak := F.max !peak (F.abs (cascade stages y))
  done

let () =
  let n = read_int () in
  let stages = List.init n (fun i -> { b0 = F.of_float 0.5; a1 = F.div F.one (F.of_int (i + 2)); z = F.zero }) in
  let meters =
    Array.init n (fun i -> { label = string_of_int i; window = F.Array.make (i + 1) F.zero; at = 0; sum = F.zero; alarms = [] })
  in
  let words count =
    let before = Gc.minor_words () in
    run stages meters count;
    Gc.minor_words () -. before
  in
  let few = words 10 in
  Printf.printf "%g more words\n" (words 500 -. few);
  Array.iter (fun m -> Printf.printf "%s %b %d\n" m.label (F.is_finite m.sum) (List.length m.alarms)) meters;
  Printf.printf "%b\n" F.O.(!peak > F.zero)
