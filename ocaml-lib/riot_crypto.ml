external feed : string -> bytes -> int -> int -> string = "riot_sha256_feed"
external finish : string -> string = "riot_sha256_finish"
external authenticate : string -> string -> string = "riot_hmac_sha256"
external equal : string -> string -> bool = "riot_crypto_equal"
external seal : string -> string -> string -> bytes -> unit = "riot_aead_seal"
external unseal : string -> string -> string -> bytes -> string -> bool = "riot_aead_unseal"

module Sha256 = struct
  type t = string

  let empty = ""
  let add_bytes hash bytes ~pos ~len = feed hash bytes pos len
  let add_string hash text = feed hash (Bytes.unsafe_of_string text) 0 (String.length text)
  let digest = finish
end

let sha256 text = Sha256.(digest (add_string empty text))
let hmac_sha256 ~key message = authenticate key message
let tag_length = 16

let check ~key ~nonce =
  if String.length key <> 32 then invalid_arg "Riot.Crypto: a key has 32 bytes";
  if String.length nonce <> 12 then invalid_arg "Riot.Crypto: a nonce has 12 bytes"

let encrypt ~key ~nonce ?(associated = "") text =
  check ~key ~nonce;
  let message = Bytes.create (String.length text + tag_length) in
  Bytes.blit_string text 0 message 0 (String.length text);
  seal key nonce associated message;
  Bytes.unsafe_to_string message

let decrypt ~key ~nonce ?(associated = "") message =
  check ~key ~nonce;
  let length = String.length message - tag_length in
  if length < 0 then None
  else begin
    let text = Bytes.create length in
    Bytes.blit_string message 0 text 0 length;
    if unseal key nonce associated text (String.sub message length tag_length) then
      Some (Bytes.unsafe_to_string text)
    else None
  end
