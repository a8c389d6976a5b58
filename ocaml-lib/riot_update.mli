(** Replacing this program by a signed update, which [ocaml-riot pack] writes.

    The firmware needs [OCAML_UPDATE_KEY], and the simulator [--update-key]. The file may come by any
    way; {!Riot_coap.updates} is a ready one.

    {[
      let install file =
        let update = Update.start () in
        match Result.bind (Update.write update file) (fun () -> Update.finish update) with
        | Ok () -> Board.reboot ()
        | Error e -> prerr_endline (Update.string_of_error e)
    ]}

    The new program runs on trial. Unless it calls {!confirm} before its time is up, before it ends
    and before any reset, the board goes back to this one. *)

type error =
  [ `No_key  (** The firmware has none, so it takes nothing from its program. *)
  | `Other_format  (** It is no update, or in another version of the format. *)
  | `Unsigned
  | `Other_key
  | `Altered  (** It has changed since it was signed. *)
  | `Other_application
  | `Other_instruction_set  (** Another release of [ocaml-riot] built the firmware. *)
  | `Replayed  (** Its sequence number is the highest that this board has installed. *)
  | `Older  (** It is lower than that. *)
  | `Too_large  (** For the firmware's slots. *)
  | `Too_little_memory  (** The new program could not even start in the firmware's RAM. *)
  | `Truncated
  | `Missing_primitive of string  (** The firmware lacks the external of this name. *)
  | `On_trial  (** This program has not confirmed itself, so its fallback must stay. *)
  | `Cancelled  (** Another transfer has started since, or this one was finished. *)
  | `Flash_failed ]

val string_of_error : [< error ] -> string

(** {1 Receiving}

    After an error this program goes on, and is still the one that runs after a reset. *)

type t

val start : unit -> t
(** Begins a transfer, and cancels any other. One that is dropped needs no tidying. *)

val write : t -> string -> (unit, [> error ]) result
(** Takes the next piece of the file, of any size. After an error, later calls give the same.

    The first 192 bytes are checked against the key before any flash is touched. The rest goes
    straight to flash, and nothing else runs while a page is erased: 85 ms for each 4 KB on an nRF52. *)

val finish : t -> (unit, [> error ]) result
(** Checks the whole update. It runs after the next {!Riot_board.reboot}, or any other reset. *)

(** {1 The trial} *)

val state : unit -> [ `Confirmed | `Trial | `Rolled_back ]
(** [`Rolled_back] means that this program is confirmed, and runs because a newer one has failed.
    {!Riot_board.last_crash} may say how. That state lasts until another update replaces the failed one. *)

val confirm : unit -> unit
(** Keeps this program. Call it once the program has shown that it can be reached, so that it can be
    replaced in its turn. It does nothing unless the state is [`Trial]. *)

external sequence : unit -> int64 = "riot_update_sequence"
(** The sequence number of this program. *)
