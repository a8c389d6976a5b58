(** How the program uses its memory. Sizes are in bytes. {!usage} and {!print} first make a full
    collection, so the heap holds only what is live. That stops the program for some milliseconds. *)

type blocks = {
  kind : string;  (** Such as ["closures"] or ["strings"]. *)
  count : int;
  bytes : int;  (** With a header of 4 bytes each. *)
}

type t = {
  capacity : int;  (** What heap and stack share: [OCAML_MEMORY] less the collector's tables. *)
  heap : int;
  stack : int;
  free : int;
  peak_heap : int;  (** The most that was live at a full collection. *)
  peak_stack : int;
      (** The deepest that the stack has been at a collection. The simulated board sees every call. *)
  minor_collections : int;
  full_collections : int;
  longest_pause_us : int option;  (** [None] on the simulated board. *)
  c_stack : (int * int) option;
      (** The most that the thread has used of its own stack, and that stack's size. [None] on the
          simulated board. *)
  blocks : blocks list;  (** The heap, by kind of block. *)
}

val usage : unit -> t

val print : unit -> unit
(** Prints the same figures on standard output. It allocates nothing. *)

val long_pauses : unit -> int
(** How often the collector has stopped the program to compact the whole arena, because its short
    pauses did not make room. A larger [OCAML_MEMORY] avoids that. Where there are no short pauses, as
    in an arena of up to 16 KB, this counts all full collections. It does not collect. *)
