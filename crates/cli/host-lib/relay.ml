(* Runs on the board, and makes the calls that Riot_host sends. The command puts an external before
   this text, and a case into it, for each primitive's row. *)

external next_call : unit -> string = "relay_next_call"
external reply : string -> unit = "relay_reply"

(* As in Riot_host. *)
type outcome = Returned of Obj.t * (int * Obj.t) list | Invalid of string | Failed of string

(* The host keeps its own unread input, so this stays empty. *)
type unread = { mutable held : bytes; mutable length : int; mutable ahead : int }

external console_take : in_channel -> unread -> Obj.t = "riot_console_take"

let unread = { held = Bytes.empty; length = 0; ahead = -1 }

let make : string * Obj.t list -> outcome = function
  | "riot_console_take", _ -> Returned (console_take stdin unread, [])
  (* CASES *)
  | name, _ -> Failed (name ^ " is not among the board's calls")

let () =
  while true do
    let outcome =
      try make (Marshal.from_string (next_call ()) 0) with
      | Invalid_argument message -> Invalid message
      | Failure message -> Failed message
    in
    reply (Marshal.to_string outcome [])
  done
