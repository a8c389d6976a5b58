type error =
  [ `No_key | `Other_format | `Unsigned | `Other_key | `Altered | `Other_application
  | `Other_instruction_set | `Replayed | `Older | `Too_large | `Too_little_memory | `Truncated
  | `Missing_primitive of string | `On_trial | `Cancelled | `Flash_failed ]

type t = int

(* Only the externals build the constructors of these two types. *)
[@@@warning "-37"]

type status =
  | Accepted | No_key | Other_format | Unsigned | Other_key | Altered | Other_application
  | Other_instruction_set | Replayed | Older | Too_large | Too_little_memory | Truncated
  | Missing_primitive | On_trial | Cancelled | Flash_failed

type standing = Confirmed | Trial | Rolled_back

external begin_transfer : unit -> t = "riot_update_start"
external take : t -> string -> status = "riot_update_write"
external complete : t -> status = "riot_update_finish"
external missing : unit -> string = "riot_update_missing"
external standing : unit -> standing = "riot_update_state"
external end_trial : unit -> unit = "riot_update_confirm"
external sequence : unit -> int64 = "riot_update_sequence"

let result_of = function
  | Accepted -> Ok ()
  | No_key -> Error `No_key
  | Other_format -> Error `Other_format
  | Unsigned -> Error `Unsigned
  | Other_key -> Error `Other_key
  | Altered -> Error `Altered
  | Other_application -> Error `Other_application
  | Other_instruction_set -> Error `Other_instruction_set
  | Replayed -> Error `Replayed
  | Older -> Error `Older
  | Too_large -> Error `Too_large
  | Too_little_memory -> Error `Too_little_memory
  | Truncated -> Error `Truncated
  | Missing_primitive -> Error (`Missing_primitive (missing ()))
  | On_trial -> Error `On_trial
  | Cancelled -> Error `Cancelled
  | Flash_failed -> Error `Flash_failed

let string_of_error = function
  | `No_key -> "the firmware has no key"
  | `Other_format -> "not an update of this format"
  | `Unsigned -> "not signed"
  | `Other_key -> "signed with another key"
  | `Altered -> "altered since it was signed"
  | `Other_application -> "for another application"
  | `Other_instruction_set -> "for another release of ocaml-riot"
  | `Replayed -> "its sequence number has been used"
  | `Older -> "older than one installed before"
  | `Too_large -> "too large for the slot"
  | `Too_little_memory -> "needs more memory"
  | `Truncated -> "truncated"
  | `Missing_primitive name -> "the firmware lacks " ^ name
  | `On_trial -> "the running program is on trial"
  | `Cancelled -> "cancelled"
  | `Flash_failed -> "the flash has failed"

let start () = begin_transfer ()
let write t piece = result_of (take t piece)
let finish t = result_of (complete t)
let confirm () = end_trial ()

let state () =
  match standing () with Confirmed -> `Confirmed | Trial -> `Trial | Rolled_back -> `Rolled_back
