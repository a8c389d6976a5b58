open Probe

external portable_stub : int -> int = "portable_stub"
external board_stub : int -> int = "board_stub"

(* What follows a parenthesis or a second colon is in the C compiler's words. *)
let attempt f x =
  print_endline
    (match f x with
     | result -> string_of_int result
     | exception Invalid_argument message -> message
     | exception Failure message ->
       let before = List.hd (String.split_on_char '(' message) in
       let parts = String.split_on_char ':' before in
       if String.length before = String.length message then List.hd parts
       else String.trim before)

let pretend dev channel = (0, channel * Probe_params_t.mode (Probe_t.params dev))

let () =
  Stand_in.probe_init (fun dev params ->
    Probe_params_t.unsafe_set_mode (Probe_t.params dev) (Probe_params_t.mode params);
    0);
  Stand_in.probe_read pretend;
  let dev = Probe_t.create () and params = probe_params () in
  let { Probe_limits_t.low; high } = Probe_limits_t.read (Probe_params_t.limits params) in
  Probe_params_t.set_gains params 1 (-4);
  Printf.printf "%d %g %g %d %d\n" (Probe_params_t.bus params) low high (Probe_params_t.gains params 0)
    (Probe_params_t.gains params 1);
  attempt (probe_init dev) params;
  List.iter (attempt (fun channel -> snd (probe_read dev channel))) [ 21; 256 ];
  attempt (fun channel -> snd (Worker.probe_read dev channel)) probe_fast;
  attempt (fun dev -> probe_reset dev; 0) dev;
  List.iter (fun f -> attempt f 8) [ Half.half_alone; Half.half_on_bus; portable_stub; board_stub ];
  attempt (if Riot.Ffi.simulated then Fun.id else board_stub) 5

(* A stand-in gets only the calls that C would. *)
let () =
  Stand_in.probe_send (fun _ values -> String.length values);
  List.iter (attempt (probe_send "name")) [ "abcd"; "abc"; String.make 512 'x' ];
  attempt (probe_send "a\000") "";
  ignore (Riot.Timer.after ~ms:1 (fun () -> attempt (Worker.probe_send "") ""))
