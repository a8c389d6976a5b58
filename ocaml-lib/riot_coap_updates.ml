open Riot_coap_terms
module Update = Riot_update

(* The answer to the last block has this long to leave. *)
let farewell_ms = 1000

let refusal (error : Update.error) =
  let status =
    match error with
    | `No_key | `Unsigned | `Other_key -> `Forbidden
    | `Replayed | `Older | `Cancelled -> `Other 409
    | `Too_large -> `Request_too_large
    | `On_trial -> `Unavailable
    | `Flash_failed -> `Internal_error
    | _ -> `Bad_request
  in
  reply status ~body:(Update.string_of_error error)

let describe _ =
  let state =
    match Update.state () with
    | `Confirmed -> "confirmed"
    | `Trial -> "trial"
    | `Rolled_back -> "rolled-back"
  in
  content (Int64.to_string (Update.sequence ()) ^ " " ^ state)

let reboot_soon () = ignore (Riot_timer.after ~ms:farewell_ms Riot_board.reboot)

let resource ?(on_installed = reboot_soon) path =
  let receive _ =
    let update = Update.start () in
    let finish () =
      match Update.finish update with
      | Ok () -> on_installed (); reply `Changed
      | Error error -> refusal error
    in
    { write = (fun block -> Result.map_error refusal (Update.write update block)); finish }
  in
  Riot_coap_resource.streaming ~get:describe path receive
