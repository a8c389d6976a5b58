(* Checks a true property, and shrinks the counterexample of a false one. *)
(* test: library=unix.cma library=qcheck-core/qcheck_core.cma *)
let () =
  let rand = Random.State.make [| read_int () |] in
  let lists = QCheck.(list_of_size (Gen.int_bound 8) (int_bound 100)) in
  let check name property =
    match QCheck.Test.check_exn ~rand (QCheck.Test.make ~name ~count:20 lists property) with
    | () -> Printf.printf "%s holds\n" name
    | exception QCheck.Test.Test_fail (name, _) -> Printf.printf "%s fails\n" name
  in
  check "reversing twice" (fun list -> List.rev (List.rev list) = list);
  let last = ref [] in
  check "small items" (fun list -> List.for_all (fun n -> n < 50) list || (last := list; false));
  Printf.printf "%d\n" (List.length !last)
