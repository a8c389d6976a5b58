(* Backtraces that a program reads itself. The stock runtime must print the same. *)

exception Stop of int

let zero = int_of_string (read_line ())
let leaf n = if n = zero then raise (Stop n) else n
let twice n = 1 + leaf n
let rec down n = if n = 0 then 1 + twice zero else 1 + down (n - 1)

let show title f =
  print_endline title;
  try ignore (f () : int) with _ -> print_string (Printexc.get_backtrace ())

let passing n = 1 + try 1 + twice n with Not_found -> 0
let passing_twice n = 1 + try 1 + passing n with Exit -> 0
let replacing n = 1 + try 1 + twice n with Stop _ -> 1 + failwith "other"

let collecting n =
  1 + try 1 + twice n with error -> ignore (Sys.opaque_identity (ref n)); Gc.full_major (); raise error

let protected n = 1 + Fun.protect ~finally:(fun () -> try raise Exit with Exit -> ()) (fun () -> 1 + twice n)
let stack () = 1 + (Printexc.print_raw_backtrace stdout (Printexc.get_callstack 3); zero)

let () =
  show "not recorded" (fun () -> 1 + twice zero);
  print_endline (string_of_bool (Printexc.backtrace_status ()));
  Printexc.record_backtrace true;
  print_endline (string_of_bool (Printexc.backtrace_status ()));
  show "inlined" (fun () -> 1 + twice zero);
  show "recursive" (fun () -> 1 + down 3);
  show "re-raised" (fun () -> 1 + passing_twice zero);
  show "replaced" (fun () -> 1 + replacing zero);
  show "moved by the collector" (fun () -> 1 + collecting zero);
  show "restored" (fun () -> 1 + protected zero);
  show "out of bounds" (fun () -> 1 + [| 1; zero |].(zero + 2));
  show "primitive" (fun () -> 1 + int_of_string (string_of_int zero ^ "x"));
  show "through the Stdlib" (fun () -> 1 + List.length (List.map twice [ 1; zero ]));
  show "call stack" (fun () -> 1 + stack ());
  (try ignore (1 + twice zero)
   with Stop _ ->
     let describe slot =
       let { Printexc.filename; line_number; _ } = Option.get (Printexc.Slot.location slot) in
       Printf.printf "%s %s:%d %b\n" (Option.get (Printexc.Slot.name slot)) filename line_number
         (Printexc.Slot.is_raise slot)
     in
     Array.iter describe (Option.get (Printexc.backtrace_slots (Printexc.get_raw_backtrace ()))));
  ignore (1 + passing zero)
