(** What the node tells its gateway. This library knows nothing of the board. *)

val to_json : board:string -> uptime_ms:int64 -> celsius:float option -> string
