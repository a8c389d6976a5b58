(* Each function is within two units in the last place of the double's, and gives the same bits everywhere. *)
(* test: ours heavy *)

module F = Riot.Float32

let steps = read_int ()

let check name exact single =
  let worst = ref 0l and sum = ref 0l in
  let at x y =
    let found = F.to_bits (single x y) in
    let expected = F.to_bits (F.of_float (exact (F.to_float x) (F.to_float y))) in
    worst := max !worst (Int32.abs (Int32.sub found expected));
    sum := Int32.(add (mul (logxor !sum (shift_right_logical !sum 15)) 31l) found)
  in
  let edges = F.[ zero; neg zero; one; minus_one; pi; of_bits 1l; max_float; infinity; neg_infinity; nan ] in
  List.iter (fun x -> List.iter (at x) edges) edges;
  for i = -steps to steps do
    let x = F.O.(F.of_int i /. F.of_int steps) in
    List.iter (fun scale -> at (F.mul x (F.of_float scale)) (F.of_float (float i *. 0.037))) [ 1e-3; 1.; 7.; 90.; 1e9 ]
  done;
  Printf.printf "%s %s %08lx\n" name (if !worst <= 2l && !worst >= 0l then "near" else "far") !sum

let () =
  List.iter
    (fun (name, exact, single) -> check name (fun x _ -> exact x) (fun x _ -> single x))
    [ ("cbrt", Float.cbrt, F.cbrt); ("exp", exp, F.exp); ("exp2", Float.exp2, F.exp2); ("expm1", expm1, F.expm1);
      ("log", log, F.log); ("log2", Float.log2, F.log2); ("log10", log10, F.log10); ("log1p", log1p, F.log1p);
      ("sin", sin, F.sin); ("cos", cos, F.cos); ("tan", tan, F.tan); ("asin", asin, F.asin); ("acos", acos, F.acos);
      ("atan", atan, F.atan); ("sinh", sinh, F.sinh); ("cosh", cosh, F.cosh); ("tanh", tanh, F.tanh) ];
  check "atan2" atan2 F.atan2;
  check "pow" ( ** ) F.pow;
  check "hypot" hypot F.hypot
