module Errand = Riot_errand
module Handle = Riot_handle
module Link = Riot_link

[@@@warning "-unused-constructor"]

type status =
  | Greeting | Open | Ended | Untrusted | Wrong_name | Expired | Unsupported | Rejected | Malformed
  | No_memory

type side = Network | Program
type error = Link.error

external create : string -> int = "riot_tls_create"
external free : int -> unit = "riot_tls_free"
external add_authorities : int -> string -> bool = "riot_tls_trust"
external add_p256_authorities : int -> string -> bool = "riot_tls_trust_p256"
external identify : int -> string -> string -> bool = "riot_tls_identify"
external share_key : int -> string -> string -> bool = "riot_tls_share_key"
external put : int -> side -> string -> int -> int -> int = "riot_tls_put"
external take : int -> side -> bytes -> int -> int -> int = "riot_tls_take"
external advance : int -> status = "riot_tls_advance"
external finish : int -> unit = "riot_tls_finish"

(* Bytes between the session and the socket. *)
type parcel = { bytes : bytes; mutable first : int; mutable last : int }

type session = {
  handle : Handle.t;
  below : Link.t;
  inbound : parcel;
  outbound : parcel;
  mutable status : status;
  mutable lost : error option;  (* How the socket has failed. *)
  mutable has_news : bool;  (* A read may find something, though the socket has nothing. *)
}

let is_empty parcel = parcel.first = parcel.last

(* Fills the parcel if it is empty, passes on what it can, and tells whether any bytes moved. *)
let carry parcel ~from ~into =
  if is_empty parcel then begin
    parcel.last <- from parcel.bytes 0 (Bytes.length parcel.bytes);
    parcel.first <- 0
  end;
  let count = into (Bytes.unsafe_to_string parcel.bytes) parcel.first (parcel.last - parcel.first) in
  parcel.first <- parcel.first + count;
  count > 0

(* Works until nothing moves, or for so many rounds. The session still gets what came before a
   failure of the socket, since that may say why. *)
let rec exchange s ~rounds =
  let number = Handle.live "Tls" s.handle in
  let guarded operation bytes pos len =
    try operation bytes pos len
    with Link.Broken error ->
      s.lost <- Some (if error = `Closed then `Reset else error);
      0
  in
  s.status <- advance number;
  let sent = carry s.outbound ~from:(take number Network) ~into:(guarded s.below.write) in
  let received = carry s.inbound ~from:(guarded s.below.read) ~into:(put number Network) in
  if received then s.has_news <- true;
  if sent || received then if rounds > 1 then exchange s ~rounds:(rounds - 1) else s.has_news <- true

let check s =
  let fail error = raise (Link.Broken error) in
  match s.status with
  | Greeting | Open -> if not s.has_news then Option.iter fail s.lost
  | Ended -> fail `Closed
  | Untrusted -> fail `Untrusted
  | Wrong_name -> fail `Wrong_name
  | Expired -> fail `Expired
  | Unsupported -> fail `Unsupported
  | Rejected -> fail `Rejected
  | Malformed -> fail `Malformed
  | No_memory -> fail `No_memory

let rounds = 32

let read_some s buffer pos len =
  s.has_news <- false;
  exchange s ~rounds;
  let count = take s.handle.number Program buffer pos len in
  if count > 0 then s.has_news <- true else check s;
  count

let write_some s text pos len =
  exchange s ~rounds;
  if len > 0 || not (is_empty s.outbound) then begin
    check s;
    Option.iter (fun error -> raise (Link.Broken error)) s.lost
  end;
  let count = put s.handle.number Program text pos len in
  if count > 0 then exchange s ~rounds;
  count

let ready s ~reading ~writing =
  let holds = not (is_empty s.outbound) in
  s.handle.number < 0
  || (reading && (s.has_news || s.lost != None || (s.status != Open && s.status != Greeting)))
  || (writing && not holds)
  || s.below.ready ~reading ~writing:holds

(* The server is told only if there is room for that, in the arena and in the socket. *)
let shut s =
  if s.handle.number >= 0 && s.status == Open then begin
    try finish s.handle.number; exchange s ~rounds:4 with Out_of_memory | Stack_overflow -> ()
  end;
  Handle.close free s.handle;
  s.below.close ()

let open_with configure ~host ~due below =
  let parcel () = { bytes = Bytes.create 512; first = 0; last = 0 } in
  let s =
    { handle = { number = Handle.closed }; below; inbound = parcel (); outbound = parcel ();
      status = Greeting; lost = None; has_news = false }
  in
  let link =
    { Link.read = read_some s; write = write_some s; ready = ready s;
      is_flushed = (fun () -> is_empty s.outbound); close = (fun () -> shut s) }
  in
  let rec greet () : Link.dialled =
    s.has_news <- false;
    match exchange s ~rounds; check s with
    | exception Link.Broken error -> Done (Error error)
    | () when s.status == Open -> Done (Ok link)
    | () when Errand.left due <= 0 -> Done (Error `Timeout)
    | () -> Wait { until = due; ready = (fun () -> ready s ~reading:true ~writing:false); next = greet }
  in
  let start () =
    s.handle.number <- create host;
    if s.handle.number >= 0 && configure s.handle.number then greet () else Done (Error `No_memory)
  in
  (link, start)

(* It is a function, so that [Mqtt] and [Http] reach this module only if they are given one. *)
type t = { configure : int -> bool; layer : Link.layer }

let layer t = t.layer

(* The session -1 only tells whether the settings are valid. *)
let make configure complaint =
  if not (configure (-1)) then invalid_arg complaint;
  { configure; layer = open_with configure }

let not_certificates = "Tls.trust: not the PEM text of certificates"
let trust pem = make (fun number -> add_authorities number pem) not_certificates
let trust_p256 pem = make (fun number -> add_p256_authorities number pem) not_certificates

let with_certificate ~certificate ~key t =
  make
    (fun number -> t.configure number && identify number certificate key)
    "Tls.with_certificate: not the PEM texts of one certificate and its P-256 key"

let psk ~identity ~key =
  make (fun number -> share_key number identity key) "Tls.psk: an identity has 1 to 128 bytes, and a key 16 to 64"

(* Streams *)

type connection = Link.t

let string_of_error = Link.string_of_error
let failed (#error as error) = Error error
let close (link : connection) = link.close ()

let connect ?(timeout_ms = 20_000) t host ~port =
  match Link.dial Errand.await ~tls:t.layer ~due:(Errand.due_in timeout_ms) host ~port with
  | Ok link -> Ok link
  | Error error -> failed error

let read ?(timeout_ms = 20_000) link buffer ~pos ~len =
  Handle.check_slice "Tls.read: the slice is out of bounds" buffer ~pos ~len;
  match if len = 0 then 0 else Link.receive link ~due:(Errand.due_in timeout_ms) buffer pos len with
  | count -> Ok count
  | exception Link.Broken `Closed -> Ok 0
  | exception Link.Broken error -> failed error

let write ?(timeout_ms = 20_000) link text =
  match Link.send link ~due:(Errand.due_in timeout_ms) text with
  | () -> Ok ()
  | exception e -> (
    close link;
    match e with Link.Broken error -> failed error | _ -> raise e)
