(* Flat arrays of singles, and what the polymorphic functions make of them. *)

module F = Riot.Float32
module A = F.Array

let early = A.init 4 (fun i -> F.of_int (i * i))
let alone = A.make 1 F.pi
let n = read_int ()

let show name a =
  print_string name;
  A.iteri (fun i x -> Printf.printf " %d:%08lx" i (F.to_bits x)) a;
  print_newline ()

let refused f = match f () with _ -> print_string " accepted" | exception Invalid_argument _ -> print_string " refused"

let () =
  let a = A.init n (fun i -> F.div (F.of_int i) (F.of_int 3)) in
  A.set alone 0 (A.get a 2);
  A.set early (n land 3) (A.get alone 0);
  List.iter (show "static") [ early; alone ];
  let b = A.copy a in
  A.blit b 0 b 2 (n - 2);
  show "up" b;
  A.blit b 3 b 1 (n - 3);
  A.fill b (n - 2) 2 F.nan;
  show "down" b;
  show "sub" (A.map F.neg (A.sub a 1 3));
  show "empty" (A.sub a n 0);
  show "round trip" (A.of_array (A.to_array a));
  show "sum" (A.make 2 (A.fold_left F.add F.zero a));
  A.iter (fun x -> print_int (F.to_int x)) a;
  List.iter
    (fun i -> refused (fun () -> A.get a i); refused (fun () -> A.set b i F.one))
    [ -1; 0; n - 1; n; max_int; min_int ];
  List.iter refused
    [ (fun () -> A.make (-n) F.one); (fun () -> A.make max_int F.one); (fun () -> A.init (-n) F.of_int);
      (fun () -> A.sub a 1 n); (fun () -> A.sub a max_int 2); (fun () -> A.sub a 1 (-1)) ];
  List.iter refused
    [ (fun () -> A.fill a (-1) 1 F.one); (fun () -> A.blit a 0 early 0 5); (fun () -> A.blit early 1 a 0 4);
      (fun () -> A.set (A.make 0 F.one) 0 F.one); (fun () -> A.set (A.make 7 F.one) (n * 9 land 7) F.one) ];
  print_newline ();
  let zero = F.of_int (n - n) in
  let numbers = [ zero; F.neg zero; F.div zero zero; F.neg (F.div zero zero); F.minus_one; F.of_int (-n); F.infinity ] in
  let table values =
    List.iter
      (fun x ->
        List.iter
          (fun y ->
            let hashes_agree = compare x y <> 0 || Hashtbl.hash x = Hashtbl.hash y in
            Printf.printf " %d%s%s%s" (compare x y) (if x = y then "=" else "") (if x < y then "<" else "")
              (if hashes_agree then "" else "!"))
          values;
        print_newline ())
      values;
    Printf.printf "%d hashes\n" (List.length (List.sort_uniq compare (List.map Hashtbl.hash values)));
    let copy = Marshal.from_string (Marshal.to_string (values, values) []) 0 in
    Printf.printf "restored %b\n" (compare copy (values, values) = 0)
  in
  table numbers;
  table (A.make 0 zero :: a :: List.map (fun x -> A.of_array [| F.one; x |]) numbers);
  (* The collector must take none of these for an address. *)
  let large = A.init 700 (fun i -> F.of_bits (Int32.of_int (0x21001000 + (n * 16 * i)))) in
  let before = A.fold_left (fun sum x -> Int32.add sum (F.to_bits x)) 0l large in
  ignore (Sys.opaque_identity (List.init 300 string_of_int));
  Gc.compact ();
  Printf.printf "kept %b\n" (before = A.fold_left (fun sum x -> Int32.add sum (F.to_bits x)) 0l large)
