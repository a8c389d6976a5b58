(** Settings and queues that survive resets and power cuts.

    They are kept in files, so the board needs a file system. A change is in flash when its
    function returns. If the power fails before that, the next start finds all of it or none.

    A name has 1 to 20 small letters, digits, [-] and [_]; any other raises [Invalid_argument].
    Its files are [NAME.*] in the current directory. What the file system refuses, as when it is
    full, raises [Sys_error] and changes nothing. A file that is damaged, or of a later format,
    raises [Failure]. *)

(** {1 Settings} *)

val get : string -> string option
val set : string -> string -> unit

val remove : string -> unit
(** Does nothing if there is no such setting. *)

(** {1 Queues} *)

(** First in, first out. To lose nothing, {!peek}, deliver, and only then {!drop}. A cut between
    the last two delivers that item twice. *)
module Queue : sig
  type t

  val open_ : ?capacity:int -> string -> t
  (** The queue of this name, which starts empty. It holds up to [capacity] bytes, by default
      8,192, of which an item takes its length and 2. Its files take up to 12 KB more.
      It keeps no file open, and about 300 bytes in RAM.

      @raise Invalid_argument unless the capacity is 1 to 100,000,000.
      @raise Riot.Busy if it is open already. *)

  val close : t -> unit

  val push : t -> string -> (unit, [> `Full ]) result
  (** @raise Invalid_argument if the item has over 2,048 bytes. *)

  val peek : t -> string option
  (** The oldest item. *)

  val drop : t -> unit
  (** Removes the oldest item, if there is one. *)

  val length : t -> int

  val pushed : t -> int
  (** How many items have ever been pushed, which makes a serial number for the next.
      After [max_int] comes 0. *)
end
