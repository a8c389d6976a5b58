(** A TLS 1.3 client, for [Mqtt], [Http] and streams of your own.

    The server must show a certificate for the host's name or address, with a chain to an
    authority that you trust, or else know a shared key. Nothing switches that off. Dates are
    checked once [Clock] knows the time. Until then a chain need only be good at some time from 2026 on.

    Three connections can be open. Nothing else runs while a signature is checked. *)

type t
(** Whom to trust, and who the client is. One serves any number of connections. *)

val trust : string -> t
(** Trusts the authorities whose certificates are in this PEM text.

    @raise Invalid_argument unless it has one or more, and all can be read. *)

val trust_p256 : string -> t
(** The same, if every key in the chain is on the curve P-256, and signs with SHA-256. It leaves
    P-384 and RSA, which are most of the code, out of the firmware. *)

val with_certificate : certificate:string -> key:string -> t -> t
(** Answers a server that asks who the client is. Both are PEM: one certificate, and its
    unencrypted key on the curve P-256.

    @raise Invalid_argument for anything else, or if they do not belong together. *)

val psk : identity:string -> key:string -> t
(** Trusts whoever knows the key, which is raw bytes and should be random.

    @raise Invalid_argument unless the identity has 1 to 128 bytes, and the key 16 to 64. *)

type error =
  [ Riot_tcp.error
  | `Untrusted  (** No chain leads to a trusted authority, or the server lacks the key. *)
  | `Wrong_name  (** The host is not among the certificate's alternative names. *)
  | `Expired  (** A certificate is past its dates, or before them. *)
  | `Unsupported  (** A certificate is of version 1, or has another kind of key or signature. *)
  | `Rejected  (** The server has sent an alert: it lacks TLS 1.3, or refuses this client. *)
  | `No_memory  (** C's heap is too full, or three connections are open. *)
  | `Closed  (** The server has ended the connection before its time. *)
  | `Malformed  (** The server has broken the protocol. *) ]

val string_of_error : [< error ] -> string

(** {1 Streams}

    These are as in {!Riot_tcp}, for one reader and one writer at a time. Time-outs are 20 s by default. *)

type connection

val connect : ?timeout_ms:int -> t -> string -> port:int -> (connection, [> error ]) result

val read : ?timeout_ms:int -> connection -> bytes -> pos:int -> len:int -> (int, [> error ]) result
(** It is 0 only if the server has ended the stream within TLS. A stream that is cut is [`Reset]. *)

val write : ?timeout_ms:int -> connection -> string -> (unit, [> error ]) result
(** An error or a cancellation closes the connection. *)

val close : connection -> unit

(**/**)

val layer : t -> Riot_link.layer
