(* How calls reach the relay on a real board: as lines on its console, which live.rs describes. *)

let mark = '\xf8'
let zeros = '\xf9'
let escape = '\xfa'
let magic = "\x84\x95\xa6\xbe"
let buffer = Buffer.create 64

let checksum text =
  let sum = ref 1 in
  String.iter (fun byte -> sum := ((!sum * 31) + Char.code byte) land 0xffff) text;
  !sum

let send text =
  Buffer.clear buffer;
  let rec put at =
    if at + 2 < String.length text && text.[at] = '\000' && text.[at + 1] = '\000' && text.[at + 2] = '\000'
    then (Buffer.add_char buffer zeros; put (at + 3))
    else if at < String.length text then begin
      (match text.[at] with
       | ('\n' | '\r' | '\xf5' .. '\xfa') as byte ->
         Buffer.add_char buffer escape;
         Buffer.add_char buffer (Char.chr (Char.code byte lxor 0x20))
       | byte -> Buffer.add_char buffer byte);
      put (at + 1)
    end
  in
  Buffer.add_char buffer mark;
  put 0;
  Buffer.add_char buffer '\n';
  Buffer.output_buffer stdout buffer;
  flush stdout

let rec receive () =
  match input_char stdin with
  | '\n' -> Buffer.contents buffer
  | byte ->
    if byte = mark then Buffer.clear buffer
    else if byte = zeros then Buffer.add_string buffer "\000\000\000"
    else if byte = escape then Buffer.add_char buffer (Char.chr (Char.code (input_char stdin) lxor 0x20))
    else Buffer.add_char buffer byte;
    receive ()

(* A line that is damaged, or empty, gets an empty one. *)
let rec next_call () =
  Buffer.clear buffer;
  let line = receive () in
  let length = String.length line - 2 in
  let call = if length > 0 then String.sub line 0 length else "" in
  if length > 0 && checksum call = Bytes.get_uint16_be (Bytes.unsafe_of_string line) length then magic ^ call
  else (send ""; next_call ())

let reply outcome =
  let outcome = String.sub outcome 4 (String.length outcome - 4) and sum = Bytes.create 2 in
  Bytes.set_uint16_be sum 0 (checksum outcome);
  send (outcome ^ Bytes.to_string sum)
