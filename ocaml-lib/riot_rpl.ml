module Loop = Riot_loop

external start : int -> Riot_handle.status = "riot_rpl_start"
external found : int -> Riot_ipv6.t -> Riot_handle.status = "riot_rpl_found"

(* Outside a mesh these give "" and 0. *)
external root_address : unit -> Riot_ipv6.t = "riot_rpl_root"
external own_rank : unit -> int = "riot_rpl_rank"

let chosen interface =
  match (interface, Riot_ipv6.interfaces ()) with
  | Some number, _ | None, [ number ] -> number
  | None, _ -> invalid_arg "Rpl: the node does not have exactly one interface, so name one"

let check status =
  Riot_handle.check status ~missing:"Rpl: the node has no such interface"
    ~taken:"Rpl: the node is in a mesh already, or has no room for one"
    ~unsupported:"Rpl.start_root: the address must be global or unique local"

let start_node ?interface () = check (start (chosen interface))
let start_root ?interface address = check (found (chosen interface) address)
let rank () = match own_rank () with 0 -> None | rank -> Some rank

let root () =
  let address = root_address () in
  if (address :> string) = "" then None else Some address

let await ?timeout_ms () =
  let found = ref None in
  let glance left = Loop.sleep_ms (if left < 0 || left > 200 then 200 else left) in
  ignore (Loop.await ?timeout_ms ~wait:glance (fun () -> found := root (); !found != None));
  match !found with Some address -> Ok address | None -> Error `Timeout
