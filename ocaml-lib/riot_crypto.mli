(** SHA-256, HMAC and authenticated encryption. They run in software, alike on every board
    and in the simulator. Digests, keys and tags are raw bytes, not hexadecimal.

    The collector copies strings and does not erase them, so a key may linger in RAM. *)

val sha256 : string -> string
(** The 32 bytes of a text's SHA-256 (FIPS 180-4). *)

(** The same, for a text that comes in pieces. *)
module Sha256 : sig
  type t
  (** The hash of the pieces so far. It is never changed. *)

  val empty : t
  val add_string : t -> string -> t

  val add_bytes : t -> bytes -> pos:int -> len:int -> t
  (** @raise Invalid_argument if the slice is out of bounds. *)

  val digest : t -> string
end

val hmac_sha256 : key:string -> string -> string
(** The 32 bytes of a message's HMAC (RFC 2104). The key may have any length. Check
    one that you receive with {!equal}. *)

val equal : string -> string -> bool
(** Takes a time that depends only on the lengths. [String.equal] stops at the first
    difference, and so tells a forger how much of a guess was right. *)

(** {1 ChaCha20-Poly1305}

    The AEAD of RFC 8439. A key has 32 bytes and a nonce 12; other lengths raise
    [Invalid_argument].

    {b Never encrypt twice with one key and one nonce}: that gives away both texts, and lets
    others forge messages. A counter in RAM starts again at each reset, so keep it in a
    file, or take the nonce from [Riot.Rng.string 12]. *)

val encrypt : key:string -> nonce:string -> ?associated:string -> string -> string
(** The encrypted text followed by a tag of 16 bytes. The tag also covers the [associated]
    data, which is neither encrypted nor included. *)

val decrypt : key:string -> nonce:string -> ?associated:string -> string -> string option
(** The text, or [None] unless {!encrypt} made the message with the same key, nonce and
    associated data. *)
