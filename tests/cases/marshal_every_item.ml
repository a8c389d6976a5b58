(* Checks that every kind of item survives Marshal with the stock size, and that damage is refused. *)
exception Mine of int

let check name v =
  let s = Marshal.to_string v [] in
  Printf.printf "%s %d %b " name (Marshal.total_size (Bytes.of_string s) 0) (compare (Marshal.from_string s 0) v = 0);
  (* A block with many fields or a high tag has a header with two bits that depend on the version. *)
  print_endline (Digest.to_hex (Digest.string (if name = "wide" || name = "lazy" then String.sub s 0 20 else s)))

let attempt f = print_endline (match f () with _ -> "accepted" | exception (Failure m | Invalid_argument m) -> m)
let big kind items = Bigarray.Array1.of_array kind Bigarray.fortran_layout items

let () =
  print_endline "items";
  check "ints" ([ 0; 63; 64; -1; 127; 128; -128; -129; 32767; 32768; -32769; max_int; min_int ], [||]);
  check "strings" (List.map (fun n -> String.make n 'x') [ 0; 3; 4; 31; 32; 255; 256 ]);
  check "floats" (1.5, [| -0.; 2. |], Array.init 256 float);
  check "boxed" (Int32.min_int, -2L, 0x1234_5678_9abcL, -3n);
  check "wide" (Array.init 9 (fun i -> Some i));
  check "far" (let x = ref 0 in (x, List.init 300 Fun.id, x));
  check "left" (let rec grow n t = if n = 0 then t else grow (n - 1) (`N (t, n)) in grow 100 `L);
  check "lazy" (Lazy.from_val 1, Lazy.from_val 1.5);
  check "big" Bigarray.(big int [| -1; 2 |], big int16_signed [| -2; 3; 4 |], big complex32 [| Complex.i |], big int64 [| -5L |],
    Array2.of_array char c_layout [| [| 'a'; 'b' |] |]);
  let copy v = Marshal.from_string (Marshal.to_string v []) 0 in
  print_endline (match copy (Mine 1) with Mine _ -> "same exception" | _ -> "another exception");
  Printf.printf "%b %b %d\n" (copy Not_found = Not_found) (copy Exit = Exit) (Obj.reachable_words (Obj.repr (let l = List.init 3 string_of_int in (l, l))));
  attempt (fun () -> Marshal.to_string succ []);
  attempt (fun () -> Marshal.to_string stdin []);
  (* A failure halfway must leave the value as it was. *)
  let pair = (List.init 3 string_of_int, ref succ) in
  attempt (fun () -> Marshal.to_string pair []);
  check "after" (fst pair, fst pair);
  attempt (fun () -> Marshal.to_buffer (Bytes.create 24) 0 24 "long enough" []);
  attempt (fun () -> Marshal.from_string (String.make 30 'x') 0);
  attempt (fun () -> Marshal.from_string (String.sub (Marshal.to_string "abcdef" []) 0 22) 0);
  let buffer = Bytes.make 40 '.' in
  let len = Marshal.to_buffer buffer 3 37 (1, "two") [ Marshal.No_sharing ] in
  Printf.printf "%d %S %s\n" len (Bytes.to_string buffer) (snd (Marshal.from_bytes buffer 3))
