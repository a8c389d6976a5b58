module Errand = Riot_errand
module Sntp = Riot_sntp
module Udp = Riot_udp

(* It is negative if the time is not known. *)
external read : unit -> int64 = "riot_wall_now"
external write : int64 -> bool = "riot_wall_set"
external random : unit -> int = "riot_dns_id"

type error = [ Riot_dns.error | `Unreachable | `Unsynchronised ]

let string_of_error = function
  | (#Riot_dns.error | `Unreachable) as error -> Riot_tcp.string_of_error error
  | `Unsynchronised -> "the server does not know the time"

let now_ms () = match read () with ms when ms < 0L -> None | ms -> Some ms
let now () = Option.map (fun ms -> Int64.to_float ms /. 1000.) (now_ms ())
let set_ms ms = if not (write ms) then invalid_arg "Clock.set_ms: years are 2020 to 2083"
let patience_ms = 2000

(* Each question goes to the next of the host's addresses. *)
let rec ask socket addresses ~port ~due ~round =
  let nonce = String.init 8 (fun _ -> Char.unsafe_chr (random () land 0xff)) in
  let count = List.length addresses and asked = Riot_task.now () in
  let sent = Udp.send socket { address = List.nth addresses (round mod count); port } (Sntp.question ~nonce) in
  let until = if Errand.left due < patience_ms then due else Errand.due_in patience_ms in
  let rec listen () =
    let timeout_ms = Errand.left until in
    match if timeout_ms > 0 then Udp.receive ~timeout_ms socket else Error `Timeout with
    | Ok (_, message) -> (
      match Sntp.answer ~nonce ~round_trip_ms:(Riot_task.now () - asked) message with
      | Time ms when write ms -> Ok ()
      | Time _ | Unsynchronised -> Error `Unsynchronised
      | Unrelated -> listen ())
    | Error `Timeout when Errand.left due > 0 -> ask socket addresses ~port ~due ~round:(round + 1)
    | Error `Timeout -> ( match sent with Error `Unreachable -> Error `Unreachable | _ -> Error `Timeout)
  in
  listen ()

let sync ?(port = 123) ?(timeout_ms = 10_000) host =
  if port < 0 || port > 0xffff then invalid_arg "Riot: ports are 0 to 65535";
  let due = Errand.due_in timeout_ms in
  Result.bind (Riot_dns.resolve_all ~timeout_ms host) @@ fun addresses ->
  match Udp.bind () with
  | exception Riot_handle.Busy _ -> Error `Congested
  | socket -> Riot_handle.protect ~finally:Udp.close socket (fun socket -> ask socket addresses ~port ~due ~round:0)
