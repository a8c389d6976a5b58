open Tally

let say = Printf.printf

(* Prints what each argument gives. *)
let each f arguments =
  let attempt x =
    match f x with
    | text -> text
    | exception Invalid_argument message -> "Invalid_argument " ^ message
    | exception Failure message -> "Failure " ^ message
  in
  print_endline (String.concat " | " (List.map attempt arguments))

let ints f = each (fun x -> string_of_int (f x))

let () =
  say "%d %d %lx %Lx %d %d\n" tally_most tally_least tally_mask tally_huge tally_green tally_fast;
  say "%b %b %g %g\n" (tally_not true) (tally_not false) (tally_half 3.) (tally_scale 0.1 (-128));
  ints tally_u8 [ 0; 255; 256; -1 ];
  ints tally_i8 [ -128; 127; 128 ];
  ints tally_u16 [ 65535; 65536 ];
  ints tally_i16 [ -32768; -32769 ];
  ints tally_char [ 200; 256 ];
  ints tally_twice [ max_int / 2; min_int / 2; (max_int / 2) + 1; (min_int / 2) - 1 ];
  say "%d calls\n" (tally_calls ());
  ints tally_unsigned [ max_int / 2; max_int; -1 ];
  ints tally_size [ 1; 0; -1 ];
  ints tally_colour [ tally_blue; 0; 4 ];
  ints tally_flags [ 0; tally_loud lor tally_fast; 8 ];
  say "%ld %lx\n" (tally_i32 (-0x7fffffffl)) (tally_u32 0xfffffffel);
  say "%Ld %Lx\n" (tally_i64 Int64.max_int) (tally_u64 (-1L));
  say "%d\n" (val_ 1 2 4 8 16 32 64)

let () =
  let fresh = String.init 8 (fun i -> Char.chr (97 + i)) in
  each (fun (text, by) -> tally_skip text by) [ ("literal", 3); (fresh, 2); (fresh, 8); ("", -1); ("a\000b", 0) ];
  ints tally_sum [ ""; "\001\000\002"; String.make 255 '\001'; String.make 256 '\001' ];
  let bytes = Bytes.create 3 in
  tally_fill bytes 65;
  unsafe_tally_spill bytes;
  unsafe_tally_spill Bytes.empty;
  say "%s\n" (Bytes.to_string bytes);
  ints tally_sum16 [ "\001\001\255\255"; "\001" ];
  ints tally_key [ "abcd"; "abc" ];
  say "a constant is in RAM: %b\n" (tally_is_writable "constant");
  let divide (a, b) =
    let status, quotient, rest = tally_divide a b in
    Printf.sprintf "%d %d %d" status quotient rest
  in
  each divide [ (-17, 5); (max_int / 2, 1) ];
  say "%lx\n" (tally_double 0x70000000l)

let show { Tally_point_t.x; y; weight } = Printf.sprintf "(%d, %d, %g)" x y weight

let () =
  let it = Tally_t.create () in
  say "%b " (tally_current () = None);
  tally_init it;
  Tally_t.set_step it 7;
  ignore (tally_bump ());
  Gc.compact ();
  say "%Ld %b\n" (tally_bump ()) (tally_current () = Some it);
  ints (fun x -> Tally_t.set_small it x; Tally_t.small it) [ 7; 8 ];
  Tally_t.set_state_is_on it true;
  Tally_t.set_next it (Some (tally_constant ()));
  say "%b %Ld %d\n" (Tally_t.state_is_on it) (Tally_t.total it) (Tally_t.step (Option.get (Tally_t.next it)));
  Tally_point_t.write (Tally_t.corner it) { x = 1; y = -2; weight = 0.5 };
  each (fun x -> show (tally_flip { (tally_locate it) with x })) [ 3; 40000 ];
  let logs = Tally_log_t.create_array 2 in
  Tally_log_t.unsafe_set_used logs.(1) 1;
  ints (fun i -> Tally_log_t.set_history logs.(0) i 65535; Tally_log_t.history logs.(0) i) [ 2; 3 ];
  say "%d %d\n" (Tally_log_t.used logs.(0)) (Tally_log_t.used logs.(1))
