(* Each family of primitives once, on small arguments that overlap or are misaligned where they can. *)
(* test: memory=24K brief *)

let one = int_of_string (input_line stdin)
let number n = print_int n; print_char ' '
let text s = print_string s; print_char ' '
let truth b = print_char (if b then 'y' else 'n')
let float x = number (truncate (x *. 100.))
let line () = print_newline ()
let fails f = try f () with Failure s | Invalid_argument s -> text s

let channels () =
  number (input_binary_int stdin);
  text (input_line stdin);
  text (input_line stdin);
  text (Digest.to_hex (Digest.channel stdin (3 * one)));
  fails (fun () -> input_value stdin);
  text (really_input_string stdin 2)

let strings () =
  let b = Bytes.make (20 + one) 'a' in
  Bytes.blit_string "0123456789" one b 3 9;
  Bytes.blit b 2 b 3 12;
  Bytes.blit b 5 b one 11;
  Bytes.set_int64_le b (9 + (2 * one)) (Int64.succ (Bytes.get_int64_le b one));
  Bytes.set_int32_be b one (Bytes.get_int32_le b 3);
  Bytes.set_uint16_le b 19 (Bytes.get_uint16_be b one);
  let s = Bytes.to_string b in
  text s;
  truth (s < s ^ "x");
  truth (s = String.sub s 0 21);
  number (Hashtbl.hash s)

let arrays () =
  let a = Array.make (4 * one) (ref 0) and f = Array.make (3 * one) 0.5 in
  Gc.minor ();
  Array.fill a one 2 (ref one);
  Array.blit [| ref (2 * one) |] 0 a 0 one;
  Array.blit a 0 a one 3;
  Gc.minor ();
  Array.iter (fun r -> number !r) (Array.concat [ Array.sub a one 2; [||]; a ]);
  Array.blit f 0 f one 2;
  Array.iter float (Array.append f [| float_of_int one |])

external format_int : string -> int -> string = "caml_format_int"
external format_int64 : string -> int64 -> string = "caml_int64_format"
external format_float : string -> float -> string = "caml_format_float"
external hexadecimal : float -> int -> char -> string = "caml_hexstring_of_float"

let numbers () =
  let x = float_of_string (string_of_int one ^ ".2345678901234567890123e2") in
  text (format_float "%9.3e" x);
  text (hexadecimal x 3 '+');
  text (format_int "%#06x" (-one));
  text (format_int64 "%d" (Int64.div (Int64.of_string ("0x7fffffffffffff0" ^ string_of_int one)) 3L));
  float (fst (frexp x) +. fst (modf x) +. sqrt x);
  fails (fun () -> number (int_of_string (String.make one 'x')))

let bigarrays () =
  let open Bigarray in
  let m = Array2.create float64 fortran_layout 2 (3 * one) in
  Array2.fill m 1.5;
  m.{2, one} <- 4.;
  Array1.blit (Array2.slice_right m one) (Array2.slice_right m 3);
  float (reshape_1 (genarray_of_array2 m) 6).{6};
  let c = Array1.sub (Array1.create int16_signed c_layout (7 * one)) one 5 in
  Array1.fill c (-one);
  truth (compare c (Array1.sub c 0 5) = 0);
  number (Hashtbl.hash (c, m));
  truth ((Marshal.from_string (Marshal.to_string (m, c) []) 0 : _ * _) = (m, c))

type tree = Leaf | Node of tree * string * tree

let structures () =
  let rec tree n = if n = 0 then Leaf else let t = tree (n - 1) in Node (t, string_of_int n, t) in
  let value = (tree (5 * one), [| 1.5; float_of_int one |], Int64.of_int one, Int32.of_int one, "constant") in
  let message = Marshal.to_bytes value [] in
  number (Bytes.length message);
  number (Marshal.to_buffer message 0 (Bytes.length message) value []);
  number (Hashtbl.hash (Marshal.from_bytes message 0));
  number (compare (tree (2 * one), one) (tree 2, 0));
  number (Obj.reachable_words (Obj.repr (tree (3 * one))));
  Bytes.set message 24 '\031';
  truth (try Marshal.from_bytes message 0 with Failure _ -> true);
  fails (fun () -> text (Marshal.to_string (ref one, fun () -> one) []));
  let rec ring = one :: 2 :: ring in
  number (List.nth ring 5);
  let late = lazy (ref one) in
  number (!(Lazy.force (Sys.opaque_identity late)) + !(Obj.obj (Obj.dup (Obj.repr (Lazy.force late)))))

let weak () =
  let w = Weak.create (3 * one) and kept = ref one in
  let[@inline never] lose () =
    let lost = ref (2 * one) in
    Weak.set w 1 (Some lost);
    Gc.finalise_last (fun () -> text "finalised") lost
  in
  Weak.set w 0 (Some kept);
  lose ();
  Weak.blit w 0 w 1 2;
  Gc.full_major ();
  truth (Weak.check w 2);
  truth (Weak.get_copy w 1 = Some kept);
  truth ((Gc.stat ()).live_words > !kept)

let applications () =
  let add = Sys.opaque_identity (fun a b c -> Sys.opaque_identity (fun d -> a + b + c + d)) in
  number (Sys.opaque_identity (add one) 2 3 4)

let () =
  List.iter (fun part -> part (); line ())
    [ channels; strings; arrays; numbers; bigarrays; structures; weak; applications ]
