(* Every exact operation, on the edges of the range and on numbers whose sums and products round badly. *)
(* test: no-sweep *)

module F = Riot.Float32

let state = ref (Int32.of_int (read_int ()))

let below bound =
  state := Int32.(add (mul !state 1664525l) 1013904223l);
  Int32.(to_int (shift_right_logical !state 8)) mod bound

let edges =
  F.[ zero; neg zero; one; minus_one; pi; epsilon; min_float; max_float; neg max_float; infinity;
      neg_infinity; nan; of_bits 1l; of_bits 0x807FFFFFl; of_bits 0xFFC12345l; of_bits 0x7F800001l;
      of_float 0.5; of_float (-2.5); of_float 0.49999997; of_int 8388609; of_int max_int; of_int min_int ]

let random scale =
  let runs = (-1 lsl below 24) lxor (-1 lsl below 24) in
  let noise = below 0x800000 in
  let fraction = [| 0; runs; noise; noise lxor runs |].(below 4) land 0x7FFFFF in
  let top = (below 2 lsl 8) lor (scale + below 30) in
  F.of_bits Int32.(logor (shift_left (of_int top) 23) (of_int fraction))

let bit truth = if truth then 1 else 0
let flags truths = Int32.of_int (List.fold_left (fun all truth -> (2 * all) + bit truth) 0 truths)
let fold64 x = Int64.(to_int32 (logxor x (shift_right_logical x 32)))
let number f a b = F.to_bits (f a b)
let unary f a _ = F.to_bits (f a)

let operations =
  [ ("add", number F.add); ("sub", number F.sub); ("mul", number F.mul); ("div", number F.div);
    ("unfused", number (fun a b -> F.O.((a *. b) -. (b *. a) +. (a *. a) +. -.b)));
    ("rem", number F.rem); ("min", number F.min); ("max", number F.max);
    ("copy_sign", number (fun a b -> F.copy_sign a (F.div b b) |> F.copy_sign b));
    ("neg", unary F.neg); ("abs", unary F.abs); ("sqrt", unary F.sqrt); ("ceil", unary F.ceil);
    ("floor", unary F.floor); ("trunc", unary F.trunc); ("round", unary F.round);
    ("to_int", fun a _ -> Int32.of_int (F.to_int a));
    ("of_int", fun a _ -> F.to_bits (F.of_int (Int32.to_int (F.to_bits a))));
    ("to_float", fun a b -> fold64 (Int64.bits_of_float (F.to_float (F.sub a b))));
    ("of_float", number (fun a b -> F.of_float (F.to_float a +. (F.to_float b *. 0.5))));
    ("compare", fun a b -> Int32.of_int (F.compare a b));
    ("tests", fun a b -> flags F.[ equal a b; is_nan a; is_finite a ]);
    ("relations", fun a b -> flags F.O.[ a = b; a <> b; a < b; a <= b; a > b; a >= b ]);
    ("polymorphic", fun a b -> flags [ a = b; a <> b; a < b; a <= b; a > b; a >= b; compare a b > 0 ]) ]

let () =
  List.iter
    (fun (name, operation) ->
      let sum = ref 0l in
      let add a b = sum := Int32.(add (mul (logxor !sum (shift_right_logical !sum 15)) 31l) (operation a b)) in
      List.iter (fun a -> List.iter (add a) edges) edges;
      for _ = 1 to 600 do
        let scale = [| 0; 50; 110; 135; 225 |].(below 5) in
        let a = random scale in
        add a (random (if below 4 = 0 then 112 else scale))
      done;
      Printf.printf "%s %08lx\n" name !sum)
    operations;
  List.iter (fun x -> Printf.printf "%08lx %.9g %d\n" (F.to_bits x) (F.to_float x) (F.to_int x)) edges
