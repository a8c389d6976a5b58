module Loop = Riot_loop

(* The byte, with any end of a line made LF, or -1 if it is to be dropped. *)
external translate : previous:int -> int -> int = "riot_line_translate"

(* The stream's unread bytes are the first [length] of [held], then [ahead], then the board's. Each
   function allocates before it consumes any, so none is lost when the arena is full. *)
type t = {
  take : unit -> int;
  swap_ending : int -> int;
  mutable held : bytes;  (** The start of a line. *)
  mutable length : int;
  mutable ahead : int;  (** A byte, or -1. *)
  mutable closed : bool;
  handlers : Loop.handler list ref;
}

let longest_line = 1024

let make_shared take ~swap_ending =
  { take; swap_ending; held = Bytes.empty; length = 0; ahead = -1; closed = false; handlers = ref [] }

let make take =
  let ending = ref 0 in
  make_shared take ~swap_ending:(fun byte -> let old = !ending in ending := byte; old)

let close t =
  t.closed <- true;
  t.length <- 0;
  t.ahead <- -1;
  List.iter Loop.cancel !(t.handlers)

(* Fills [ahead]. The LF of a line's CRLF is dropped here, so that no kind of read gets it. *)
let rec has_byte t =
  if t.ahead < 0 then t.ahead <- t.take ();
  t.ahead >= 0
  && (translate ~previous:(t.swap_ending 0) t.ahead >= 0 || (t.ahead <- -1; has_byte t))

let has_input t = t.length > 0 || has_byte t

let move_byte t buffer pos =
  Bytes.set buffer pos (Char.unsafe_chr t.ahead);
  t.ahead <- -1

let fill t buffer ~pos ~len =
  Riot_reserve.check ();
  let count = ref (if t.length < len then t.length else len) in
  t.length <- t.length - !count;
  Bytes.unsafe_blit t.held 0 buffer pos !count;
  Bytes.unsafe_blit t.held !count t.held 0 t.length;
  while !count < len && has_byte t do
    move_byte t buffer (pos + !count);
    incr count
  done;
  !count

let ends_line byte = translate ~previous:0 byte = Char.code '\n'

let hold_byte t =
  if t.length = Bytes.length t.held then begin
    let larger = Bytes.create (if t.length = 0 then 32 else 2 * t.length) in
    Bytes.unsafe_blit t.held 0 larger 0 t.length;
    t.held <- larger
  end;
  move_byte t t.held t.length;
  t.length <- t.length + 1

(* Holds bytes up to the end of a line, or of a piece of one, and tells whether there was one. *)
let rec has_line t =
  has_byte t && (ends_line t.ahead || t.length >= longest_line || (hold_byte t; has_line t))

let take_line t =
  let line = Bytes.create t.length in
  Bytes.unsafe_blit t.held 0 line 0 t.length;
  Riot_reserve.check ();
  t.held <- Bytes.empty;
  t.length <- 0;
  if ends_line t.ahead then begin
    ignore (t.swap_ending t.ahead);
    t.ahead <- -1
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
