(* Checks a 2 KB page once a second, and says how long that took. *)

open Riot

let crc16 data =
  let crc = ref 0xFFFF in
  for i = 0 to Bytes.length data - 1 do
    crc := !crc lxor (Bytes.get_uint8 data i lsl 8);
    for _ = 1 to 8 do
      let shifted = (!crc lsl 1) land 0xFFFF in
      crc := if !crc land 0x8000 <> 0 then shifted lxor 0x1021 else shifted
    done
  done;
  !crc

let () =
  let page = Bytes.make 2048 'A' in
  while true do
    let start = Timer.now_us () in
    let crc = crc16 page in
    let elapsed = Int64.sub (Timer.now_us ()) start in
    Printf.printf "CRC %04x in %Ld us\n%!" crc elapsed;
    Bytes.set_uint16_le page 0 crc;
    Timer.sleep_ms 1000
  done
