module Loop = Riot_loop

type ro
type rw
type ('target, 'access) pointer = int64
type 'access memory = ([ `void ], 'access) pointer

external is_simulated : unit -> bool = "C1 simulated"

external calloc : int -> int -> int64 = {|C1 Ffi.alloc(count unsigned, size unsigned) -> pointer
  #include <stdlib.h>
  return calloc(_0 ? _0 : 1, _1 ? _1 : 1);|}

external unsafe_free : int64 -> unit = {|C1 Ffi.unsafe_free(at pointer) -> unit
  #include <stdlib.h>
  free(_0);|}

external read : int64 -> bytes -> unit = {|C1 Ffi.unsafe_read(at pointer, into bytes) -> unit
  __builtin_memcpy(_1, _0, _1_length);|}

external write : int64 -> string -> unit = {|C1 Ffi.unsafe_write(at pointer, from string) -> unit
  __builtin_memcpy(_0, _1, _1_length);|}

external text_at : int64 -> string = {|C1 Ffi.text(at pointer) -> text
  return _0;|}

external is_done : int -> bool = {|C1 Ffi.is_done(job int) -> bool
  return ocaml_vm_job_is_done(_0);|}

external fetch : int -> int -> bytes -> unit = {|C1 Ffi.fetch(job int, position int, into bytes) -> unit
  ocaml_vm_job_fetch(_0, _1, _2);|}

external drop : int -> unit = {|C1 Ffi.drop(job int) -> unit
  ocaml_vm_job_drop(_0);|}

let simulated = is_simulated ()
let read_only pointer = pointer
let unsafe_cast pointer = pointer
let unsafe_null () = 0L
let unsafe_offset pointer ~bytes = Int64.add pointer (Int64.of_int bytes)
let unsafe_write = write

let unsafe_read pointer ~len =
  let bytes = Bytes.create len in
  read pointer bytes;
  Bytes.unsafe_to_string bytes

let allocate ~count ~size =
  let pointer = calloc count size in
  if Int64.equal pointer 0L then raise Out_of_memory else pointer

let alloc size = allocate ~count:1 ~size

module Unsafe = struct
  let create ~size = alloc size

  let create_array ~size count =
    let first = allocate ~count ~size in
    Array.init count (fun index -> unsafe_offset first ~bytes:(index * size))

  let option pointer = if Int64.equal pointer 0L then None else Some pointer
  let or_null = function None -> 0L | Some pointer -> pointer

  let check f name least most (x : int) =
    if x < least || x > most then invalid_arg (f ^ ": " ^ name ^ " is out of range")

  let check_length f name least most step length =
    if length < least || length > most || length mod step <> 0 then
      invalid_arg (f ^ ": " ^ name ^ " has the wrong length")

  let check_text f name text =
    if String.contains text '\000' then invalid_arg (f ^ ": " ^ name ^ " has a zero byte")

  let check_wait () = if Loop.in_handler () then invalid_arg "Riot: a handler cannot wait for a worker"

  let cells count = Bytes.make (8 * count) '\000'
  let int64 _ cells index = Bytes.get_int64_le cells (8 * index)

  let within least most f cells index =
    let x = int64 f cells index in
    if Int64.compare x least < 0 || Int64.compare x most > 0 then
      failwith (f ^ ": the result does not fit");
    x

  let bool f cells index = not (Int64.equal (int64 f cells index) 0L)
  let int f cells index = Int64.to_int (within (-0x4000_0000L) 0x3fff_ffffL f cells index)
  let unsigned f cells index = Int64.to_int (within 0L 0x3fff_ffffL f cells index)
  let int32 f cells index = Int64.to_int32 (within (-0x8000_0000L) 0x7fff_ffffL f cells index)
  let uint32 f cells index = Int64.to_int32 (within 0L 0xffff_ffffL f cells index)
  let float f cells index = Int64.float_of_bits (int64 f cells index)
  let pointer = int64

  let text f cells index =
    match option (pointer f cells index) with
    | Some at -> text_at at
    | None -> failwith (f ^ ": the result is NULL")

  (* Those below are the application's. *)
  let first_channel = 256
  let next_channel = ref first_channel

  let channel () =
    let channel = !next_channel in
    next_channel := if channel = max_int then first_channel else channel + 1;
    channel

  let listen channel f = Riot_message.listen ~channel (fun cells -> f (Bytes.unsafe_of_string cells))

  let on_worker start written results =
    check_wait ();
    Loop.start ();
    let job = ref 0 in
    let has_ended () = is_done !job in
    let finally () = if !job > 0 then drop !job in
    Riot_handle.protect ~finally () @@ fun () ->
    job := start ();
    if !job = 0 then raise Out_of_memory;
    while not (has_ended ()) do
      Loop.park_until has_ended Riot_task.forever
    done;
    List.iter (fun (position, bytes) -> fetch !job position bytes) written;
    results ()
end
