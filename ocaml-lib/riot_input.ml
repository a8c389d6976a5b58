module Loop = Riot_loop

(* The byte, with any end of a line made LF, or -1 if it is to be dropped. *)
external translate : previous:int -> int -> int = "riot_line_translate"

type t = {
  take : unit -> int;
  mutable ahead : int;  (** A byte that was taken but not yet consumed, or -1. *)
  mutable previous : int;  (** The last byte, if it was consumed as part of a line, or 0. *)
  line : Buffer.t;
  mutable closed : bool;
  handlers : Loop.handler list ref;
}

let longest_line = 1024

let make take =
  { take; ahead = -1; previous = 0; line = Buffer.create 16; closed = false;
    handlers = ref [] }

let close t =
  t.closed <- true;
  t.ahead <- -1;
  List.iter Loop.cancel !(t.handlers)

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
  if !count > 0 then t.previous <- 0;
  !count

(* Consumes bytes up to the end of a line, or of a piece of one, and tells whether there was one. *)
let rec line_ended t =
  has_byte t
  &&
  let byte = translate ~previous:t.previous t.ahead in
  let ends = byte = Char.code '\n' in
  let is_text = byte >= 0 && not ends in
  if is_text && Buffer.length t.line >= longest_line then true
  else begin
    t.previous <- Char.code (next_byte t);
    if is_text then Buffer.add_char t.line (Char.unsafe_chr byte);
    ends || line_ended t
  end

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

let handler t check = Loop.poll_among t.handlers check

let on_input t f =
  let buffer = Bytes.create 32 in
  handler t (fun () ->
      let count = fill t buffer ~pos:0 ~len:(Bytes.length buffer) in
      count > 0 && (f (Bytes.sub_string buffer 0 count); true))

let on_line t f = handler t (fun () -> line_ended t && (f (take_line t); true))
