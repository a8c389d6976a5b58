(* Base's containers, and each function that it writes in C. *)
(* test: library=sexplib0/sexplib0.cma library=base/base_internalhash_types/base_internalhash_types.cma *)
(* test: 4.13:library=base/caml/caml.cma 5.3:library=ocaml_intrinsics_kernel/ocaml_intrinsics_kernel.cma *)
(* test: library=base/shadow_stdlib/shadow_stdlib.cma library=base/base.cma *)
open Base

let print = Stdlib.print_endline
let ints list = print (String.concat ~sep:" " (List.map list ~f:Int.to_string))

let () =
  let n = Stdlib.read_int () in
  let words = String.split (Stdlib.read_line ()) ~on:' ' in
  let counts = Hashtbl.create (module String) in
  List.iter words ~f:(Hashtbl.incr counts);
  (* The order is that of the hashes. *)
  print (Sexp.to_string (List.sexp_of_t String.sexp_of_t (Hashtbl.keys counts)));
  let squares = Map.of_alist_exn (module Int) (List.init n ~f:(fun i -> (Int.pow (i - 3) 3, i))) in
  print (Sexp.to_string (Map.sexp_of_m__t (module Int) Int.sexp_of_t squares));
  let x = Float.of_int n /. 3. and wide = Int64.shift_left (Int64.of_int n) 35 in
  ints (List.map words ~f:String.hash);
  ints [ Float.hash x; Float.hash (x *. -0.); Float.hash Float.nan; Int.hash n; Int.hash (-n); Int64.hash wide ];
  let state = List.hash_fold_t String.hash_fold_t (Hash.create ~seed:n ()) words in
  let state = Int64.hash_fold_t (Float.hash_fold_t (Int.hash_fold_t state (-n)) x) (Int64.neg wide) in
  ints [ Hash.get_hash_value state ];
  List.iter [ n; -n; n lsl 20; Int.min_value + n - 6 ] ~f:(fun i ->
      ints [ Int.clz i; Int.ctz i; Int.popcount i; Int.min i 3; Int.max i 3 ];
      let narrow = Int32.of_int_trunc i and native = Nativeint.of_int i and wide = Int64.(of_int i * 1024L) in
      ints [ Int32.clz narrow; Int32.ctz narrow; Nativeint.clz native; Nativeint.ctz native; Int64.clz wide; Int64.ctz wide; Int64.popcount wide ]);
  ints [ Int.pow n 0; Int.pow (-n) 11; Int.floor_log2 (n * 1000); Int.ceil_pow2 n ];
  print (Int64.to_string (Int64.pow (Int64.of_int (-n)) 23L) ^ " " ^ Int63.to_string (Int63.pow (Int63.of_int n) (Int63.of_int 20)));
  print (Float.to_string (Float.min x 1.5) ^ " " ^ Float.to_string (Float.clamp_exn x ~min:2.5 ~max:9.) ^ " " ^ String.rev (String.concat words));
  Backtrace.Exn.set_recording true;
  (match Result.try_with (fun () -> Int.pow n 40) with
   | Error latest ->
     let are_latest = List.map [ latest; Failure "" ] ~f:Exn.is_phys_equal_most_recent in
     List.iter (Exn.to_string latest :: List.map are_latest ~f:Bool.to_string) ~f:print
   | Ok _ -> ());
  print (Sexp.to_string_hum (Or_error.sexp_of_t Int.sexp_of_t (Or_error.errorf "no sensor %d" n)))
