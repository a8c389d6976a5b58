include Riot_coap_terms

type resource = Riot_coap_resource.t
type error = Riot_coap_client.error
type dropped = { malformed : int; oversized : int; overflow : int }

external protect : string -> string -> Riot_handle.status = "riot_dtls_protect"
external count : int -> int = "riot_coap_dropped"

let resource = Riot_coap_resource.make
let streaming = Riot_coap_resource.streaming
let updates = Riot_coap_updates.resource
let serve = Riot_coap_server.serve
let notify = Riot_coap_server.notify
let request = Riot_coap_client.request
let observe = Riot_coap_client.observe

let use_dtls ~identity ~key =
  Riot_reserve.check ();
  Riot_handle.check (protect identity key) ~missing:"Coap.use_dtls: this board has no DTLS"
    ~taken:"Coap.use_dtls: the node serves already, or has another key"
    ~unsupported:"Coap.use_dtls: an identity is 1 to 32 bytes, and a key 1 to 16";
  Riot_coap_client.default_port := 5684

let dropped () = { malformed = count 0; oversized = count 1; overflow = count 2 }
let ignored () = !Riot_coap_server.ignored
