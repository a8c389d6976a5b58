(* Unmarshals damaged messages, as many as it is told. What is accepted must be safe to traverse. *)
let samples =
  let rec ring = 1 :: 2 :: ring and shared = ref "text" in
  let text value = Marshal.to_string value [] in
  [| text ring;
     text (shared, [ shared; shared ], Some 70000, -3, [||]);
     text ([| 1.5; 2.5 |], 0.25, String.make 40 's', Array.init 9 Fun.id);
     text (1l, [ 2L; 3L ], 4n);
     text (Not_found, Failure "f", lazy 1);
     text Bigarray.(Array1.of_array int16_signed c_layout [| 1; 2; 3 |], Array2.of_array float64 fortran_layout [| [| 1. |] |]);
     Marshal.to_string (List.init 30 (fun i -> (i * i * i, string_of_int i))) [ No_sharing ] |]

let header = 20
let sizes = [| 0l; 1l; 2l; 255l; 0x400l; 0xffffl; 0x3fffffl; 0x7fffffffl; Int32.min_int; -1l |]
let pick choices = choices.(Random.int (Array.length choices))

let damage message =
  let length = Bytes.length message in
  let at = if Random.int 5 = 0 then Random.int length else header + Random.int (length - header) in
  match Random.int 6 with
  | 0 -> Bytes.set_uint8 message at (Random.int 256)
  | 1 -> Bytes.set_uint8 message at (Random.int 0x1a)
  | 2 -> Bytes.set_uint8 message at (Bytes.get_uint8 message at lxor (1 lsl Random.int 8))
  | 3 -> Bytes.set_int32_be message (min at (length - 4)) (pick sizes)
  | 4 -> Bytes.set_uint8 message at (244 + Random.int 12)
  | _ ->
      let other = pick samples in
      let from = Random.int (String.length other) in
      Bytes.blit_string other from message at (Random.int (1 + min (length - at) (String.length other - from)))

let () =
  Random.init (read_int ());
  let count = read_int () and accepted = ref 0 and kept = Array.make 16 (Obj.repr 0) in
  for i = 1 to count do
    let message = Bytes.of_string (pick samples) in
    for _ = 0 to Random.int 3 do damage message done;
    let length = if Random.int 20 = 0 then Random.int (Bytes.length message) else Bytes.length message in
    match Marshal.from_bytes (Bytes.sub message 0 length) 0 with
    | exception (Failure _ | Invalid_argument _ | Out_of_memory) -> ()
    | value ->
        incr accepted;
        kept.(i land 15) <- Obj.repr (ref value);
        ignore (Sys.opaque_identity (Hashtbl.hash value));
        (try ignore (Marshal.to_string value []) with Failure _ | Invalid_argument _ | Out_of_memory -> ());
        if i land 63 = 0 then Gc.full_major ()
  done;
  ignore (Hashtbl.hash kept);
  Printf.printf "%d\n" !accepted
