(* The language and the Stdlib. Each expected value is what a 32-bit ocamlrun gives. *)

open Check

let ints () =
  check "int has 31 bits and wraps" (fun () ->
      assert (opaque max_int = 0x3fff_ffff && opaque max_int + 1 = min_int);
      assert (opaque 123_456_789 * opaque 987_654 = 617_433_214);
      assert (opaque (-1) lsr 1 = max_int && opaque (-8) asr 1 = -4 && opaque 1 lsl 30 = min_int));
  check "int divides towards zero" (fun () ->
      assert (opaque (-7) / opaque 2 = -3 && opaque (-7) mod opaque 2 = -1);
      assert (opaque 1_000_000_007 / 10 = 100_000_000 && opaque min_int / opaque (-1) = min_int);
      assert (match 1 / opaque 0 with _ -> false | exception Division_by_zero -> true));
  check "int is printed and parsed" (fun () ->
      text "-1073741824 00ff" (Printf.sprintf "%d %04x" (opaque min_int) (opaque 255));
      assert (int_of_string (opaque "0b101_1") = 11);
      assert (int_of_string_opt (opaque "1073741824") = None));
  check "Int32 and Int64" (fun () ->
      let big = opaque 0x1234_5678_9abc_def0L in
      assert (Int64.mul big big = -6_493_618_294_075_612_928L);
      assert (Int64.div big (opaque (-1_000_003L)) = -1_311_764_532_170L);
      assert (Int64.rem big (opaque 0x1_0000_0001L) = 2_290_649_208L);
      assert (Int64.shift_right (Int64.neg big) (opaque 36) = -19_088_744L);
      assert (Int32.add (opaque Int32.max_int) 1l = Int32.min_int);
      text "-9223372036854775808" (Int64.to_string (opaque Int64.min_int)))

let floats () =
  check "float arithmetic is exact to the last bit" (fun () ->
      assert (opaque 0.1 +. opaque 0.2 = 0x1.3333333333334p-2);
      assert (opaque 1. /. opaque 3. = 0x1.5555555555555p-2);
      assert (opaque 1.1 *. opaque 1.1 = 0x1.35c28f5c28f5dp+0);
      assert (sqrt (opaque 2.) = 0x1.6a09e667f3bcdp+0);
      assert (Float.fma (opaque 0.1) 10. (-1.) = 0x1p-54);
      assert (opaque min_float /. opaque 4. = 0x0.4p-1022));
  check "float has infinities, NaN and two zeros" (fun () ->
      let nan = opaque 0. /. opaque 0. in
      assert (nan <> nan && (not (nan < 1.)) && compare nan nan = 0);
      assert (opaque max_float *. 2. = infinity && 1. /. opaque (-0.) = neg_infinity));
  check "float converts and rounds" (fun () ->
      assert (truncate (opaque (-2.9)) = -2 && float (opaque max_int) = 1073741823.);
      assert (Float.round (opaque 2.5) = 3. && floor (opaque (-0.5)) = -1.);
      assert (Int64.to_float (opaque 0x20_0000_0000_0003L) = 0x1.0000000000002p+53);
      assert (Int64.of_float (opaque (-1e18)) = -1_000_000_000_000_000_000L);
      assert (Int32.bits_of_float (opaque 0.1) = 0x3dcc_cccdl));
  check "float functions" (fun () ->
      let near expected actual = Float.abs (actual -. expected) <= 3e-16 *. Float.abs expected in
      assert (near 0.8414709848078965 (sin (opaque 1.)));
      assert (near (-0.8522008497671888) (sin (opaque 1e22)));
      assert (near 2.718281828459045 (exp (opaque 1.)) && near 2.302585092994046 (log (opaque 10.)));
      assert (opaque 2. ** opaque 10. = 1024.));
  check "float is printed and parsed" (fun () ->
      text "0.10000000000000001 2.67" (Printf.sprintf "%.17g %.2f" (opaque 0.1) (opaque 2.675));
      text "4.941e-324" (Printf.sprintf "%.3e" (opaque 0x1p-1074));
      assert (String.length (Printf.sprintf "%.0f" (opaque max_float)) = 309);
      assert (float_of_string (opaque "2.2250738585072011e-308") = 0x0.fffffffffffffp-1022);
      assert (float_of_string (opaque "9007199254740993.000000000000000001") = 0x1.0000000000001p+53))

type tree = Leaf | Node of tree * int * string

let data () =
  check "Bytes are read and written at odd addresses" (fun () ->
      let bytes = Bytes.make 16 '.' in
      Bytes.set_int64_be bytes (opaque 1) 0x4142_4344_4546_4748L;
      assert (Bytes.get_int32_le bytes (opaque 3) = 0x4645_4443l);
      Bytes.blit bytes 1 bytes (opaque 4) 9;
      text ".ABCABCDEFGH...." (Bytes.to_string bytes));
  check "compare, Hashtbl and Digest" (fun () ->
      assert (compare (opaque (1, "ab", [ 2.5 ])) (1, "ab", [ 2.5; 0. ]) < 0);
      assert (Hashtbl.hash (opaque "abc") = 767_105_082);
      let squares = Hashtbl.create 1 in
      for n = 1 to opaque 30 do Hashtbl.replace squares (n * n) n done;
      assert (Hashtbl.find squares 729 = 27 && not (Hashtbl.mem squares 730));
      text "900150983cd24fb0d6963f7d28e17f72" (Digest.to_hex (Digest.string (opaque "abc"))));
  check "Marshal writes the stock bytes, and keeps sharing" (fun () ->
      let message = Marshal.to_string (opaque (300, "ab", 1.5)) [] in
      assert (String.sub message 20 16 = "\xb0\x01\x01\x2c\x22ab\x0c\x00\x00\x00\x00\x00\x00\xf8\x3f");
      let shared = ref (opaque 1) in
      let first, second = opaque (shared, shared) in
      assert (first == second && first != shared);
      let damaged = "?" ^ String.sub message 1 35 in
      assert (match Marshal.from_string damaged 0 with _ -> false | exception Failure _ -> true));
  check "compare and Marshal take a deep value" (fun () ->
      let rec grow tree n = if n = 0 then tree else grow (Node (tree, n, "")) (n - 1) in
      let tree = grow Leaf (opaque 40) in
      assert (opaque tree = tree && opaque tree <> grow Leaf 41));
  check "Random.self_init seeds anew each time" (fun () ->
      let draw () = Random.self_init (); (Random.bits (), Random.bits ()) in
      assert (draw () <> draw ()))

exception Carrying of int * string

let control () =
  check "exceptions unwind and carry values" (fun () ->
      let unwound = ref 0 in
      let rec descend n =
        if n = 0 then raise (Carrying (7, "seven"));
        Fun.protect ~finally:(fun () -> incr unwound) (fun () -> descend (n - 1))
      in
      assert (try descend (opaque 20) with Carrying (7, "seven") -> !unwound = 20);
      assert (refused (fun () -> (Array.make 3 0).(opaque 3))));
  check "tail calls take no stack" (fun () ->
      let rec even n = n = 0 || odd (n - 1) and odd n = n <> 0 && even (n - 1) in
      assert (even (opaque 20_000)))

let run () = ints (); floats (); data (); control ()
