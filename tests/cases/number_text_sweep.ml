(* Checks printing and parsing of numbers on many seeded values, by digest, and on the edges. *)
external format_int : string -> int -> string = "caml_format_int"
external format_float : string -> float -> string = "caml_format_float"

let state = ref 1L
let next () = state := Int64.(add (mul !state 6364136223846793005L) 1442695040888963407L); !state
let sweep name line =
  let digest = ref "" in
  for _ = 1 to 150 do digest := Digest.string (!digest ^ line (next ())) done;
  Printf.printf "%s %s\n" name (Digest.to_hex !digest)

let finite bits = Int64.(float_of_bits (logand bits 0xffef_ffff_ffff_ffffL))
let modest bits = Int64.(to_float (shift_right bits 40)) /. 4096.
let attempt parse show text =
  print_string (match parse text with x -> show x | exception Failure m -> m); print_char '|'

let () =
  print_endline "sweeps";
  let styles x = Printf.sprintf "%f %.0f %e %.17g %G %h %.3H %+12.3f %F %s" x x x x x x x x x (string_of_float x) in
  sweep "wide" (fun bits -> styles (finite bits));
  sweep "modest" (fun bits -> styles (modest bits));
  sweep "parse" (fun bits ->
    let text = Printf.sprintf "%.*e" (Int64.to_int bits land 31) (finite bits) in
    Int64.to_string (Int64.bits_of_float (float_of_string text)));
  sweep "int64" (fun n -> Printf.sprintf "%Ld %Lu %#Lx %LX %#Lo %+Ld" n n n n n (Int64.rem n 1000L));
  sweep "int32" (fun n -> let n = Int64.to_int32 n in Printf.sprintf "%ld %lu %#lx %lo % ld" n n n n n);
  sweep "int" (fun n -> let n = Int64.to_int n in Printf.sprintf "%d %u %#x %o %#d %012d" n n n n n n);
  List.iter (fun f -> List.iter (fun n -> Printf.printf "[%s]" (format_int f n)) [ 0; -5; 255; min_int ])
    [ "%d"; "%6d"; "%-6i"; "%06d"; "%.3d"; "%.0d"; "%#o"; "%#08X"; "%+u" ];
  print_newline ();
  List.iter (fun f -> List.iter (fun x -> Printf.printf "[%s]" (format_float f x)) [ -0.; 0.00001; 99999.95; infinity ])
    [ "%g"; "%#g"; "%#.0f"; "%#.0e"; "%010.1f"; "%-8.2G"; "% .0g" ];
  print_newline ();
  let integers = [ ""; "-"; "+7"; "0x"; "0X_f"; "0xf_"; "1073741824"; "-1073741824"; "0x7fffffff"; "0u2147483647";
    "-0b11"; "0o9"; "2147483648"; "-2147483648"; "0xffffffff"; "0x100000000"; "-9223372036854775808";
    "9223372036854775808"; "0xffffffffffffffff"; "0x1ffffffffffffffff"; "1\000"; " 1" ] in
  List.iter (attempt int_of_string string_of_int) integers;
  List.iter (attempt Int32.of_string Int32.to_string) integers;
  List.iter (attempt Nativeint.of_string Nativeint.to_string) integers;
  List.iter (attempt Int64.of_string Int64.to_string) integers;
  print_newline ();
  List.iter (attempt float_of_string (Printf.sprintf "%h"))
    [ ""; "_"; "."; "1."; ".5"; "1e"; "1e+"; "1_e_2"; " 2"; "2 "; "0x"; "0x.8"; "0X1P-1074"; "0x1p1024"; "0x1p";
      "0x1.00000000000008"; "0x1.000000000000080001"; "-inf"; "Infinity"; "infinit"; "nan"; "nan(1)"; "1e400";
      "1e-400"; "2.4703282292062328e-324"; "9007199254740993"; "1\000" ]
