(* Boxed numbers that only a replaced start-up closure held are freed, which leaves room for a list of 42 KB. *)
(* test: memory=64K no-stress *)
let rec make n acc = if n = 0 then acc else make (n - 1) (n :: acc)
let job = ref (
  let rows = Array.init 4 (fun _ -> Array.make 500 0L) in
  fun n ->
    Array.iter (fun row -> for i = 0 to 499 do row.(i) <- Int64.of_int (i + n) done) rows;
    Int64.to_int rows.(n land 3).(n))
let n = read_int ()
let () =
  Printf.printf "%d\n" (!job n);
  job := Fun.id;
  Printf.printf "%d\n" (!job (List.length (make (n * 700) [])))
