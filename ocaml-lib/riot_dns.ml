module Errand = Riot_errand
module Lookup = Riot_dns_lookup

type error = Lookup.error

let servers = Lookup.servers

let set_servers servers =
  let check (server : Riot_ip.endpoint) =
    if server.port < 1 || server.port > 0xffff then invalid_arg "Dns.set_servers: ports are 1 to 65535"
  in
  List.iter check servers;
  Lookup.chosen := servers

let resolve_with run ?(timeout_ms = 20_000) host =
  let lookup = Lookup.make () and due = Errand.due_in timeout_ms in
  run ~finally:(fun () -> Lookup.release lookup) (fun () -> Lookup.addresses lookup host ~due)

let first result = Result.map List.hd result
let resolve_all ?timeout_ms host = resolve_with Errand.await ?timeout_ms host
let resolve ?timeout_ms host = first (resolve_all ?timeout_ms host)

let resolve_then ?timeout_ms host f =
  resolve_with Errand.in_background ?timeout_ms host (fun result -> f (first result))
