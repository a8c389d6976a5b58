external check : unit -> unit = "riot_reserve_check"
external release : unit -> bool = "riot_reserve_release"
external restore : bool -> unit = "riot_reserve_restore"
