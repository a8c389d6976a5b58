exception Busy of string
exception Closed of string

type status = Opened | Missing | Taken | Unsupported

let check status ~missing ~taken ~unsupported =
  match status with
  | Opened -> ()
  | Missing -> invalid_arg missing
  | Taken -> raise (Busy taken)
  | Unsupported -> invalid_arg unsupported

let closed = -1

type t = { mutable number : int }

let close stop t =
  if t.number >= 0 then begin
    stop t.number;
    t.number <- closed
  end

let live name t = if t.number < 0 then raise (Closed name) else t.number

let protect ~finally x f =
  match f x with
  | result ->
    finally x;
    result
  | exception e ->
    finally x;
    raise e

let check_slice message buffer ~pos ~len =
  if pos < 0 || len < 0 || pos > Bytes.length buffer - len then invalid_arg message
