(* Runs on the board, and makes the calls that Riot_host sends. The command puts [next_call] and
   [reply] before this text. For each primitive's row it adds an external, and a case. *)

(* As in Riot_host. *)
type outcome = Lacking | Returned of Obj.t * (int * Obj.t) list | Invalid of string | Failed of string

let make : int * Obj.t list -> outcome = function
  (* CASES *)
  | _ -> Lacking

let () =
  while true do
    let outcome =
      try make (Marshal.from_string (next_call ()) 0) with
      | Invalid_argument message -> Invalid message
      | Failure message -> Failed message
    in
    reply (Marshal.to_string outcome [])
  done
