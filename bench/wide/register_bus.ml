(* Serves Modbus-like requests from devices that are first-class modules. *)

type fault = Address | Range | Busy

exception Refused of fault

module type DEVICE = sig
  val registers : int
  val read : int -> int
  val write : int -> int -> unit
end

let memory size : (module DEVICE) =
  (module struct
    let cells = Array.make size 0
    let registers = size
    let read = Array.get cells
    let write = Array.set cells
  end)

module Clamped (Device : DEVICE) = struct
  include Device

  let write index value = if value > 50000 then raise (Refused Range) else write index value
end

module Counter = struct
  let count = ref 0
  let registers = 4
  let read index = incr count; (!count lsr index) land 0xFFFF
  let write _ _ = raise (Refused Busy)
end

type request = Read of { first : int; count : int } | Write of { first : int; values : int list }

let devices : (int * (module DEVICE)) list =
  [ (1, memory 32); (2, (module Clamped ((val memory 16)))); (7, (module Counter)) ]

let locks = ref 0

let with_bus f =
  incr locks;
  Fun.protect ~finally:(fun () -> decr locks) f

let serve ?(limit = 8) unit request =
  let (module Device) = try List.assoc unit devices with Not_found -> raise (Refused Address) in
  let check first count =
    if count > limit || first + count > Device.registers then raise (Refused Address)
  in
  with_bus @@ fun () ->
  match request with
  | Read { first; count } ->
    check first count;
    let reply = Bytes.create (2 * count) in
    for i = 0 to count - 1 do Bytes.set_uint16_be reply (2 * i) (Device.read (first + i)) done;
    reply
  | Write { first; values } ->
    check first (List.length values);
    List.iteri (fun i value -> Device.write (first + i) value) values;
    Bytes.empty

let () =
  let n = read_int () in
  let sum = ref 0 and faults = Stack.create () and refused = ref 0 in
  for i = 1 to n do
    let unit = [| 1; 2; 1; 7; 2; 1; 9 |].(i mod 7) and first = i * 5 mod 13 in
    let request =
      if i mod 3 = 0 then Write { first; values = List.init (1 + (i land 3)) (fun k -> (i + k) * 257 land 0xFFFF) }
      else Read { first = first / 4; count = 1 + (i mod 6) }
    in
    (match serve unit request with
    | reply -> Bytes.iter (fun c -> sum := ((!sum * 5) + Char.code c) land 0xFFFFFF) reply
    | exception Refused fault -> Stack.push fault faults);
    if Stack.length faults = 10 then begin
      refused := Stack.fold (fun total f -> total + if f = Address then 1 else 100) !refused faults;
      Stack.clear faults
    end
  done;
  Printf.printf "%d %d %d\n" !sum !refused !locks
