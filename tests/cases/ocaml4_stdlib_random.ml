(* Checks the generator of OCaml 4, which is not that of OCaml 5, with a seed from the input. *)
let early = Random.State.make [| 1; 2; 3 |]
let seed = read_int ()

let draw state =
  let open Random.State in
  let small = int state seed in
  let wide = int64 state 0x100_0000_0000L in
  let x = float state 8. in
  Printf.printf "%d %Ld %.9f " small wide x;
  let medium = int32 state 100_000l in
  Printf.printf "%ld %b\n" medium (bool state)

let () =
  let copy = Random.State.copy early in
  List.iter draw [ early; early; copy ];
  Random.init seed;
  let saved = Random.get_state () in
  let first = List.init 3 (fun _ -> Random.float 1.) in
  Random.set_state saved;
  List.iter (fun x -> Printf.printf "%.9f %b\n" x (Random.float 1. = x)) first;
  Random.full_init [| seed; Random.bits () |];
  Printf.printf "%nd\n" (Random.nativeint 1000n)
