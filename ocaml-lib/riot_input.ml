module Loop = Riot_loop

(* The byte, with any end of a line made LF, or -1 if it is to be dropped. *)
external translate : previous:int -> int -> int = "riot_line_translate"

(* The stream's unread bytes are the first [length] of [held], then [ahead], then the board's. Each
   function allocates before it consumes any, so none is lost when the arena is full.
   crates/vm/src/prims/shared_input.rs relies on this layout. *)
type unread = {
  mutable held : bytes;  (** The start of a line. *)
  mutable length : int;
  mutable ahead : int;  (** A byte, or -1. *)
}

type t = {
  take : unread -> int;
  swap_ending : int -> int;
  unread : unread;
  mutable closed : bool;
  handlers : Loop.handler list ref;
}

let longest_line = 1024

let make_shared take ~swap_ending =
  let unread = { held = Bytes.empty; length = 0; ahead = -1 } in
  { take; swap_ending; unread; closed = false; handlers = ref [] }

let make take =
  let ending = ref 0 in
  make_shared (fun _ -> take ()) ~swap_ending:(fun byte -> let old = !ending in ending := byte; old)

let close t =
  t.closed <- true;
  t.unread.length <- 0;
  t.unread.ahead <- -1;
  List.iter Loop.cancel !(t.handlers)

(* Fills [ahead]. The LF of a line's CRLF is dropped here, so that no kind of read gets it. *)
let rec has_byte ({ unread; _ } as t) =
  if unread.ahead < 0 then unread.ahead <- t.take unread;
  unread.ahead >= 0
  && (translate ~previous:(t.swap_ending 0) unread.ahead >= 0 || (unread.ahead <- -1; has_byte t))

let has_input t = t.unread.length > 0 || has_byte t

let move_byte unread buffer pos =
  Bytes.set buffer pos (Char.unsafe_chr unread.ahead);
  unread.ahead <- -1

let fill ({ unread; _ } as t) buffer ~pos ~len =
  Riot_reserve.check ();
  let count = ref (if unread.length < len then unread.length else len) in
  unread.length <- unread.length - !count;
  Bytes.unsafe_blit unread.held 0 buffer pos !count;
  Bytes.unsafe_blit unread.held !count unread.held 0 unread.length;
  while !count < len && has_byte t do
    move_byte unread buffer (pos + !count);
    incr count
  done;
  !count

let ends_line byte = translate ~previous:0 byte = Char.code '\n'

let hold_byte unread =
  if unread.length = Bytes.length unread.held then begin
    let larger = Bytes.create (if unread.length = 0 then 32 else 2 * unread.length) in
    Bytes.unsafe_blit unread.held 0 larger 0 unread.length;
    unread.held <- larger
  end;
  move_byte unread unread.held unread.length;
  unread.length <- unread.length + 1

(* Holds bytes up to the end of a line, or of a piece of one, and tells whether there was one. *)
let rec has_line ({ unread; _ } as t) =
  has_byte t
  && (ends_line unread.ahead || unread.length >= longest_line || (hold_byte unread; has_line t))

let take_line ({ unread; _ } as t) =
  let line = Bytes.create unread.length in
  Bytes.unsafe_blit unread.held 0 line 0 unread.length;
  Riot_reserve.check ();
  unread.held <- Bytes.empty;
  unread.length <- 0;
  if ends_line unread.ahead then begin
    ignore (t.swap_ending unread.ahead);
    unread.ahead <- -1
  end;
  Bytes.unsafe_to_string line

let wait t ready timeout = Loop.park_until (fun () -> t.closed || ready t) timeout

let read ?timeout_ms t buffer ~pos ~len =
  Riot_handle.check_slice "read: the slice is out of bounds" buffer ~pos ~len;
  if len = 0 || Loop.await ?timeout_ms ~wait:(wait t has_input) (fun () -> has_input t) then
    Ok (fill t buffer ~pos ~len)
  else Error `Timeout

let read_line ?timeout_ms t =
  if Loop.await ?timeout_ms ~wait:(wait t has_byte) (fun () -> has_line t) then Ok (take_line t)
  else Error `Timeout

let on_input t f =
  let buffer = Bytes.create 32 in
  Loop.poll_among t.handlers ~ready:(fun () -> has_input t) (fun () ->
      f (Bytes.sub_string buffer 0 (fill t buffer ~pos:0 ~len:(Bytes.length buffer)));
      true)

let on_line t f =
  Loop.poll_among t.handlers ~ready:(fun () -> has_byte t) (fun () ->
      has_line t && (f (take_line t); true))
