type blocks = { kind : string; count : int; bytes : int }

type t = {
  capacity : int;
  heap : int;
  stack : int;
  free : int;
  peak_heap : int;
  peak_stack : int;
  minor_collections : int;
  full_collections : int;
  longest_pause_us : int option;
  c_stack : (int * int) option;
  blocks : blocks list;
}

external collect : unit -> unit = "caml_gc_full_major"
external long_pauses : unit -> int = "ocaml_riot_memory_long_pauses"
external figures : unit -> int array = "ocaml_riot_memory_figures"
external kind : int -> string = "ocaml_riot_memory_kind"
external print_figures : unit -> unit = "ocaml_riot_memory_print"

let first_kind = 11

let usage () =
  collect ();
  let figures = figures () in
  let blocks number =
    let at = first_kind + (2 * number) in
    { kind = kind number; count = figures.(at); bytes = figures.(at + 1) }
  in
  {
    capacity = figures.(0);
    heap = figures.(1);
    stack = figures.(2);
    free = figures.(3);
    peak_heap = figures.(4);
    peak_stack = figures.(5);
    minor_collections = figures.(6);
    full_collections = figures.(7);
    longest_pause_us = (if figures.(8) < 0 then None else Some figures.(8));
    c_stack = (if figures.(9) < 0 then None else Some (figures.(9), figures.(10)));
    blocks = List.init ((Array.length figures - first_kind) / 2) blocks;
  }

let print () =
  collect ();
  print_figures ()
