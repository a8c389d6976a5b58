module Errand = Riot_errand
module Loop = Riot_loop
module Tcp = Riot_tcp

type tls_error = [ `Untrusted | `Wrong_name | `Expired | `Unsupported | `Rejected | `No_memory ]
type error = [ Tcp.error | tls_error | `Closed | `Malformed ]

let string_of_error = function
  | #Tcp.error as error -> Tcp.string_of_error error
  | `Untrusted -> "the server is not trusted"
  | `Wrong_name -> "the certificate is for another host"
  | `Expired -> "a certificate is expired or not yet valid"
  | `Unsupported -> "a certificate is of an unsupported kind"
  | `Rejected -> "the server has refused TLS"
  | `No_memory -> "out of memory"
  | `Closed -> "closed by the server"
  | `Malformed -> "the server has broken the protocol"

exception Broken of error

type t = {
  read : bytes -> int -> int -> int;
  write : string -> int -> int -> int;
  is_flushed : unit -> bool;
  ready : reading:bool -> writing:bool -> bool;
  close : unit -> unit;
}

type dialled = (t, error) result Errand.t
type layer = host:string -> due:int -> t -> t * (unit -> dialled)

let of_tcp tcp =
  let checked = function Ok count -> count | Error error -> raise (Broken error) in
  { read =
      (fun buffer pos len ->
        if len = 0 || not (Tcp.is_readable tcp) then 0
        else match checked (Tcp.read tcp buffer ~pos ~len) with 0 -> raise (Broken `Closed) | count -> count);
    write = (fun text pos len -> if len = 0 then 0 else checked (Tcp.write_some tcp text ~pos ~len));
    is_flushed = (fun () -> true);
    ready = (fun ~reading ~writing -> (reading && Tcp.is_readable tcp) || (writing && Tcp.is_writable tcp));
    close = (fun () -> Tcp.close tcp) }

let dial run ?tls ~due host ~port =
  (* Closes what has been opened, until that is the caller's. *)
  let abandon = ref ignore in
  let secure : _ -> dialled = function
    | Error _ as failed -> Done failed
    | Ok tcp -> (
      abandon := (fun () -> Tcp.close tcp);
      match tls with
      | None -> Done (Ok (of_tcp tcp))
      | Some layer ->
        let link, greet = layer ~host ~due (of_tcp tcp) in
        abandon := link.close;
        greet ())
  in
  let hand_over result =
    let outcome = Errand.Done result in
    if Result.is_ok result then abandon := ignore;
    outcome
  in
  let run ~finally start =
    run
      ~finally:(fun () -> finally (); !abandon ())
      (fun () -> Errand.bind (Errand.bind (start ()) secure) hand_over)
  in
  Tcp.connect_with run ~timeout_ms:(Errand.left due) host ~port

(* The clock is read first, so that a peer that always has more to say cannot outlast it. *)
let await t ~due ~reading ~writing =
  let ready () = t.ready ~reading ~writing and timeout_ms = Errand.left due in
  if timeout_ms <= 0 || not (Loop.await ~timeout_ms ~wait:(Loop.park_until ready) ready) then
    raise (Broken `Timeout)

let rec receive t ~due buffer pos len =
  match t.read buffer pos len with
  | 0 ->
    await t ~due ~reading:true ~writing:false;
    receive t ~due buffer pos len
  | count -> count

let send t ~due text =
  let rec from pos =
    let pos = pos + t.write text pos (String.length text - pos) in
    let writing = pos < String.length text in
    if writing || not (t.is_flushed ()) then begin
      await t ~due ~reading:false ~writing;
      from pos
    end
  in
  from 0
