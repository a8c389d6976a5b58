open Check
open Riot

let rec ones bits = if bits = 0 then 0 else (bits land 1) + ones (bits lsr 1)

let run () =
  check "Rng gives about as many ones as zeros" (fun () ->
      (* These bounds are six standard deviations out. *)
      within (888, 1160) (String.fold_left (fun sum c -> sum + ones (Char.code c)) 0 (Rng.string 256));
      assert (Rng.string 8 <> Rng.string 8 && Rng.bits () >= 0));
  check "Rng.fill keeps to its slice" (fun () ->
      let bytes = Bytes.make 10 '.' in
      Rng.fill bytes ~pos:1 ~len:8;
      assert (Bytes.get bytes 0 = '.' && Bytes.get bytes 9 = '.' && bytes <> Bytes.make 10 '.');
      assert (refused (fun () -> Rng.fill bytes ~pos:3 ~len:8)))

let () = part "Rng" run
