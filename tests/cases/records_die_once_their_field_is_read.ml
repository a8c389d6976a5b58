(* A record of which only one field was kept is freed, which leaves room for a second packet of 40 KB. *)
(* test: memory=64K *)
type packet = { id : int; payload : bytes }
let n = read_int ()
let rec receive id = if id > 100 then receive (id - 100) else { id; payload = Bytes.make (n * 8000) 'x' }
let sample packet = Char.code (Bytes.get packet.payload n)
let () =
  let first = (receive n).id in
  Printf.printf "%d\n" (sample (receive (n + 1)));
  Printf.printf "%d\n" first
