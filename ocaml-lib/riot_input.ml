module Loop = Riot_loop

type t = {
  take : unit -> int;
  mutable ahead : int;  (** A byte that was taken but not yet consumed, or -1. *)
  mutable after_cr : bool;
  line : Buffer.t;
  mutable closed : bool;
  mutable handlers : Loop.handler list;
}

let longest_line = 1024

let make take =
  { take; ahead = -1; after_cr = false; line = Buffer.create 16; closed = false; handlers = [] }

let close t =
  t.closed <- true;
  t.ahead <- -1;
  List.iter Loop.cancel t.handlers

let has_byte t =
  if t.ahead < 0 then t.ahead <- t.take ();
  t.ahead >= 0

let next_byte t =
  let byte = Char.unsafe_chr t.ahead in
  t.ahead <- -1;
  byte

let fill t buffer ~pos ~len =
  let count = ref 0 in
  while !count < len && has_byte t do
    Bytes.set buffer (pos + !count) (next_byte t);
    incr count
  done;
  if !count > 0 then t.after_cr <- false;
  !count

(* Consumes bytes up to the end of a line, and tells whether there was one. *)
let rec line_ended t =
  Buffer.length t.line >= longest_line
  || has_byte t
     &&
     let byte = next_byte t and after_cr = t.after_cr in
     t.after_cr <- byte = '\r';
     match byte with
     | '\n' when after_cr -> line_ended t
     | '\n' | '\r' -> true
     | _ ->
       Buffer.add_char t.line byte;
       line_ended t

let take_line t =
  let line = Buffer.contents t.line in
  Buffer.reset t.line;
  line

let wait t timeout = Loop.park_until (fun () -> t.closed || has_byte t) timeout

let read ?timeout_ms t buffer ~pos ~len =
  Riot_handle.check_slice "read: the slice is out of bounds" buffer ~pos ~len;
  if len = 0 || Loop.await ?timeout_ms ~wait:(wait t) (fun () -> has_byte t) then
    Ok (fill t buffer ~pos ~len)
  else Error `Timeout

let read_line ?timeout_ms t =
  if Loop.await ?timeout_ms ~wait:(wait t) (fun () -> line_ended t) then Ok (take_line t)
  else Error `Timeout

let handler t check =
  let poller = Loop.poll check in
  t.handlers <- poller :: t.handlers;
  let stop () =
    Loop.cancel poller;
    t.handlers <- List.filter (fun other -> other != poller) t.handlers
  in
  { Loop.stop }

let on_input t f =
  let buffer = Bytes.create 32 in
  handler t (fun () ->
      let count = fill t buffer ~pos:0 ~len:(Bytes.length buffer) in
      count > 0 && (f (Bytes.sub_string buffer 0 count); true))

let on_line t f = handler t (fun () -> line_ended t && (f (take_line t); true))
