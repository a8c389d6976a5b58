(** Internal: what all device handles share.

    A full arena must not leave a device taken. So an [open_] calls {!Riot_reserve.check} just
    before it takes the device, a [close] goes through {!close}, and a [with_] is {!protect} of
    those two. *)

exception Busy of string
exception Closed of string

(** How opening a device went. The VM's [Status] has the same order. *)
type status = Opened | Missing | Taken | Unsupported

val check : status -> missing:string -> taken:string -> unsupported:string -> unit
(** Raises, with the matching message, unless the status is [Opened]. *)

val closed : int
(** The device number of a closed handle. It is negative, as no device's is. *)

type t = { mutable number : int }

val close : (int -> unit) -> t -> unit
(** Calls the function with the device's number, unless the handle is closed already. The function
    is one step in the sense of {!Riot_reserve}, and may use the reserve. *)

val live : string -> t -> int
(** The device's number. It raises {!Closed} with this name if the handle is closed. *)

val protect : finally:('a -> unit) -> 'a -> ('a -> 'b) -> 'b
(** [protect ~finally x f] is [f x], followed by [finally x] even if it raises. [finally]
    is one step, and may use the reserve. The call of [protect] itself is safe only as the end of the
    step that took [x]. Unlike [Fun.protect], it does not link [Printexc]. *)

val check_slice : string -> bytes -> pos:int -> len:int -> unit
(** Raises [Invalid_argument] with this message unless the slice lies in the bytes. *)
