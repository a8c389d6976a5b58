(* The externals that the host does not simply pass on, each under its primitive's name. *)

let remote name = Obj.obj (Riot_host.remote name 1)

(* The host's memory does not run out. *)
let riot_reserve_check () = ()
let riot_reserve_check_suspend () = ()
let riot_reserve_check_resume _ = ()
let riot_reserve_release () = false
let riot_reserve_restore _ = ()

(* A test's handlers end with the test. *)
let riot_after_application _ = ()
let riot_uncaught e = !Riot_host.on_uncaught (); raise e

(* The library's clocks must wrap together with [int], which is wider here. *)
let riot_timer_ticks () = Int64.to_int (remote "riot_clock_now" ())
let latest_us = ref 0

let riot_alarm_ticks () =
  latest_us := Int64.to_int (remote "riot_micros_now" ());
  !latest_us

(* A span that the board's ints hold. The library sets an alarm again if it has rung too early. *)
let longest = 1 lsl 29

let riot_alarm_set due : unit =
  let due = !latest_us + min (due - !latest_us) longest and spare = Sys.int_size - 31 in
  remote "riot_alarm_set" ((due lsl spare) asr spare)

(* A live board is asked again and again, so that Ctrl-C and a reset are noticed. *)
let longest_live_ms = 200

let riot_event_wait ms : unit =
  let is_long = Riot_host.is_live && (ms < 0 || ms > longest_live_ms) in
  remote "riot_event_wait" (if is_long then longest_live_ms else ms)

let rec in_pieces sleep ~most_live time =
  let most = if Riot_host.is_live then most_live else longest in
  if time > most then (sleep most; in_pieces sleep ~most_live (time - most)) else sleep time

let riot_timer_sleep ms : unit = in_pieces (remote "riot_timer_sleep") ~most_live:longest_live_ms ms
let riot_micros_sleep us : unit = in_pieces (remote "riot_micros_sleep") ~most_live:(1000 * longest_live_ms) us
let riot_console_take _ _ : int = Obj.obj (Riot_host.remote "riot_console_take" 2) () ()
let c1_simulated () = true

(* What the compiler makes instructions of. A [Float32.t] is a [float] here, which has digits enough
   that rounding twice gives what rounding once would. *)
let caml_float32_of_bits = Int32.float_of_bits
let single x = Int32.float_of_bits (Int32.bits_of_float x)
let caml_float32_of_int n = single (float n)
let caml_float32_add a b = single (a +. b)
let caml_float32_sub a b = single (a -. b)
let caml_float32_mul a b = single (a *. b)
let caml_float32_div a b = single (a /. b)
let caml_float32_neg = Float.neg
let caml_float32_abs = Float.abs
let caml_float32_eq (a : float) b = a = b
let caml_float32_ne (a : float) b = a <> b
let caml_float32_lt (a : float) b = a < b
let caml_float32_le (a : float) b = a <= b
let caml_float32_gt (a : float) b = a > b
let caml_float32_ge (a : float) b = a >= b
let caml_float32_length = Float.Array.length
let caml_float32_get = Float.Array.get
let caml_float32_set = Float.Array.set
let caml_float32_unsafe_get = Float.Array.get
let caml_float32_unsafe_set = Float.Array.set
let ocaml_riot_float32_blit = Float.Array.blit
let ocaml_riot_float32_make count x =
  if count < 0 then invalid_arg "Float32.Array.make" else Float.Array.make count x
