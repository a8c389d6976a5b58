(* Encrypts messages with ChaCha20, on an array of Int32, and sums them with 64-bit FNV-1a. *)

let rotate x bits = Int32.(logor (shift_left x bits) (shift_right_logical x (32 - bits)))

let quarter_round state a b c d =
  let step x y z bits =
    state.(x) <- Int32.add state.(x) state.(y);
    state.(z) <- rotate (Int32.logxor state.(z) state.(x)) bits
  in
  step a b d 16;
  step c d b 12;
  step a b d 8;
  step c d b 7

let key_block key counter nonce =
  let words text = Array.init (String.length text / 4) (fun i -> String.get_int32_le text (4 * i)) in
  let initial = Array.concat [ words "expand 32-byte k"; words key; [| counter |]; words nonce ] in
  let state = Array.copy initial in
  for _ = 1 to 10 do
    for i = 0 to 3 do quarter_round state i (4 + i) (8 + i) (12 + i) done;
    for i = 0 to 3 do
      quarter_round state i (4 + ((i + 1) land 3)) (8 + ((i + 2) land 3)) (12 + ((i + 3) land 3))
    done
  done;
  let block = Bytes.create 64 in
  Array.iteri (fun i word -> Bytes.set_int32_le block (4 * i) (Int32.add word initial.(i))) state;
  block

let encrypt ~key ~nonce message =
  let block = ref Bytes.empty in
  message
  |> String.mapi (fun i c ->
         if i mod 64 = 0 then block := key_block key (Int32.of_int (1 + (i / 64))) nonce;
         Char.chr (Char.code c lxor Bytes.get_uint8 !block (i mod 64)))

let fnv = String.fold_left (fun hash c -> Int64.(mul (logxor hash (of_int (Char.code c))) 0x100000001b3L))

let () =
  let n = read_int () in
  let key = String.init 32 Char.chr and hash = ref 0xcbf29ce484222325L in
  for i = 1 to n do
    let nonce = Printf.sprintf "%012d" i in
    hash := fnv !hash (encrypt ~key ~nonce (String.make (90 + (i land 15)) 'm'))
  done;
  Printf.printf "%Lx\n" !hash
