(* Checks Atomic, and that values stay usable once Callback has registered them. *)
exception Too_large of float

let total = Atomic.make 0.
let count = Atomic.make 0
let history = Atomic.make []
let rec update cell change =
  let old = Atomic.get cell in
  if not (Atomic.compare_and_set cell old (change old)) then update cell change

let record x =
  if x > 10. then raise (Too_large x);
  update total (fun sum -> sum +. x);
  update history (List.cons (Atomic.get total));
  Atomic.incr count

let () = Callback.register "record" record
let floats = List.map float_of_string (String.split_on_char ' ' (read_line ()))
let show name list = Printf.printf "%s: %s\n" name (String.concat " " (List.map string_of_float list))

let () =
  Callback.register ("history " ^ string_of_int (List.length floats)) history;
  Callback.register_exception "too large" (Too_large (List.hd floats));
  List.iter (fun x -> try record x with Too_large x -> Printf.printf "refused %g\n" x) floats;
  show "history" (Atomic.exchange history []);
  Atomic.decr count;
  let before = Atomic.fetch_and_add count 10 in
  Printf.printf "%d %d %d\n" before (Atomic.get count) (List.length (Atomic.get history));
  (* An equal float in another block is not the same value. *)
  Printf.printf "%b\n" (Atomic.compare_and_set total (Atomic.get total +. 0.) 1.);
  Atomic.set total (List.nth floats 2);
  Printf.printf "%g\n" (Atomic.get total)
