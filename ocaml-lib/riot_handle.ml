module Reserve = Riot_reserve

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
    let reserve = Reserve.release () in
    stop t.number;
    t.number <- closed;
    Reserve.restore reserve
  end

let live name t = if t.number < 0 then raise (Closed name) else t.number

let protect ~finally x f =
  match Reserve.check (); f x with
  | result ->
    let reserve = Reserve.release () in
    finally x;
    Reserve.restore reserve;
    result
  | exception e ->
    let reserve = Reserve.release () in
    finally x;
    Reserve.restore reserve;
    raise e

let check_slice message buffer ~pos ~len =
  if pos < 0 || len < 0 || pos > Bytes.length buffer - len then invalid_arg message
