open Riot_errand
module Ip = Riot_ip
module Message = Riot_dns_message
module Udp = Riot_udp

type error = [ `Unknown_host | `No_name_server | `Timeout | `Congested ]
type t = Udp.t option ref
type query = { question : string; mutable answer : Message.answer }

(* The port is 0 if there is no such server. *)
external announced : int -> Ip.endpoint = "riot_dns_server"
external has_ipv4 : unit -> bool = "riot_dns_has_ipv4"
external random_id : unit -> int = "riot_dns_id"

let chosen = ref []

let servers () =
  let rec from index =
    match announced index with { port = 0; _ } -> [] | server -> server :: from (index + 1)
  in
  if !chosen == [] then from 0 else !chosen

let make () = ref None
let release t = match !t with Some socket -> Udp.close socket | None -> ()

(* A server gets this much more time with each turn of the list, up to the longest. *)
let patience_ms = 1000
let longest_patience_ms = 4000

(* How long addresses of one version of IP wait for those of the other. *)
let grace_ms = 250

(* How often a node that knows no server looks for one. *)
let glance_ms = 100

let shorter (a : int) b = if a < b then a else b
let sooner ~ms due = due_in (shorter ms (left due))
let is_answered query = match query.answer with Addresses _ -> true | Declined | Unrelated -> false
let found = List.concat_map (function { answer = Addresses found; _ } -> found | _ -> [])

let queries name =
  let query v4 = { question = Message.question ~id:(random_id ()) ~v4 name; answer = Unrelated } in
  if not (has_ipv4 ()) then [ query false ]
  else if List.exists Ip.is_v4 (Ip.own ()) then [ query true; query false ]
  else [ query false; query true ]

(* A link-local server may have been named without its interface. *)
let is_same (a : Ip.endpoint) (b : Ip.endpoint) =
  a.port = b.port && String.sub (a.address :> string) 0 16 = String.sub (b.address :> string) 0 16

(* Notes answers until each query has one, or the time is up. *)
let rec collect socket servers queries ~until =
  let note datagram query =
    if query.answer == Unrelated then query.answer <- Message.answer ~question:query.question datagram
  in
  let next () =
    (match Udp.receive ~timeout_ms:0 socket with
    | Ok (sender, datagram) when List.exists (is_same sender) servers ->
      List.iter (note datagram) queries
    | Ok _ | Error `Timeout -> ());
    if left until <= 0 || List.for_all (fun query -> query.answer != Unrelated) queries then Done ()
    else collect socket servers queries ~until:(if found queries == [] then until else sooner ~ms:grace_ms until)
  in
  Wait { until; ready = (fun () -> Udp.is_readable socket); next }

(* Each round asks the next server what is still open. [refusals] counts those in a row that declined. *)
let rec ask socket servers queries ~due ~round ~refusals =
  let count = List.length servers in
  let send query =
    if not (is_answered query) then begin
      query.answer <- Unrelated;
      ignore (Udp.send socket (List.nth servers (round mod count)) query.question)
    end
  in
  List.iter send queries;
  let ms = shorter (patience_ms * (1 + (round / count))) longest_patience_ms in
  bind (collect socket servers queries ~until:(sooner ~ms due)) @@ fun () ->
  let has_declined = List.exists (fun query -> query.answer == Declined) queries in
  let refusals = if has_declined then refusals + 1 else 0 in
  match found queries with
  | _ :: _ as addresses -> Done (Ok addresses)
  | [] when List.for_all is_answered queries -> Done (Error `Unknown_host)
  | [] when refusals >= count -> Done (Error `No_name_server)
  | [] when left due <= 0 -> Done (Error `Timeout)
  | [] -> ask socket servers queries ~due ~round:(round + 1) ~refusals

let rec look_up t name ~due =
  match servers () with
  | [] when left due <= 0 -> Done (Error `No_name_server)
  | [] -> pause ~ms:(shorter glance_ms (left due)) (fun () -> look_up t name ~due)
  | servers -> (
    match Udp.bind () with
    | exception Riot_handle.Busy _ -> Done (Error `Congested)
    | socket ->
      t := Some socket;
      ask socket servers (queries name) ~due ~round:0 ~refusals:0)

let addresses t host ~due =
  match (Ip.of_string_opt host, Message.encode_name host) with
  | Some address, _ -> Done (Ok [ address ])
  | None, None -> Done (Error `Unknown_host)
  | None, Some "\009localhost\000" -> Done (Ok [ Riot_ipv6.loopback; Ip.of_octets "\127\000\000\001" ])
  | None, Some name -> look_up t name ~due
