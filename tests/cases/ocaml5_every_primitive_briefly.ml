(* What OCaml 5 adds to every_primitive_briefly. *)
(* test: memory=12K brief *)

let one = read_int ()
let int n = print_int n; print_char ' '

type _ Effect.t += Inner : int Effect.t | Outer : int -> int Effect.t | Lost : int Effect.t

let effects () =
  let body () = Effect.perform Inner + Effect.perform (Outer one) + try Effect.perform Lost with _ -> 100 in
  let inner () = try body () with effect Inner, k -> Effect.Deep.continue k one in
  int (try inner () with effect Outer n, k -> Gc.minor (); Effect.Deep.continue k (10 * n));
  let open Effect.Shallow in
  let rec handler : (int, int) handler =
    { retc = Fun.id; exnc = (fun _ -> -1);
      effc = (fun (type a) (e : a Effect.t) ->
        match e with
        | Inner -> Some (fun (k : (a, int) continuation) -> continue_with k one handler)
        | _ -> Some (fun k -> discontinue_with k Exit handler)) }
  in
  int (continue_with (fiber body) () handler)

let digests () =
  print_string (Digest.BLAKE128.to_hex (Digest.BLAKE128.channel stdin (5 * one)));
  Gc.full_major ();
  print_string (Digest.BLAKE128.to_hex (Digest.BLAKE128.string (string_of_int one)))

let others () =
  int (Random.State.bits (Random.State.make [| one |]));
  let lock = Mutex.create () in
  Mutex.protect lock (fun () -> int (Bool.to_int (Mutex.try_lock lock)));
  let halves = Bigarray.(Array1.create float16 c_layout one) in
  halves.{0} <- 1000.3;
  int (truncate (2. *. halves.{0}))

let () = List.iter (fun part -> part (); print_newline ()) [ effects; digests; others ]
