(* A program that watches blocks die sees the same, with its singles out of their boxes. *)
(* test: no-sweep *)

module F = Riot.Float32

type holder = { mutable level : F.t; unread : int ref }
type watched = { mutable gain : F.t }

let deaths = ref 0
let rec power x k = if k = 0 then F.one else F.mul x (power x (k - 1))

let holder n =
  let unread = ref n in
  Gc.finalise (fun r -> deaths := !deaths + F.to_int (power (F.of_int !r) 2)) unread;
  { level = F.of_int n; unread }

let report label = Gc.full_major (); Printf.printf "%s %d\n" label !deaths

let hold n =
  let holders = List.init n (fun i -> holder (i + 1)) and w = { gain = F.of_int n } in
  Gc.finalise (fun w -> deaths := !deaths + (1000 * F.to_int w.gain)) w;
  report "held";
  List.iter (fun h -> h.level <- F.add h.level (power w.gain 3)) holders;
  w.gain <- F.add w.gain F.one;
  List.iter (fun h -> Printf.printf "%d\n" (F.to_int h.level)) holders

let () =
  hold (read_int ());
  report "dropped"
