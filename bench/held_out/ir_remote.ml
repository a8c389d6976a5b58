(* Decodes an infrared remote's pulses into key presses, and looks their actions up. *)

type state = Idle | Leader | Bits of { count : int; value : int }
type action = Volume of int | Channel of int | Mute | Unknown

let keymap =
  [ (0x10, Volume 1); (0x11, Volume (-1)); (0x0D, Mute) ] @ List.init 10 (fun i -> (i, Channel i))

let near wanted width = abs (width - wanted) * 4 < wanted

let step emit state (mark, space) =
  match state with
  | _ when near 9000 mark && near 4500 space -> Leader
  | Idle -> Idle
  | (Leader | Bits _) when not (near 560 mark) -> Idle
  | Leader -> Bits { count = 1; value = Bool.to_int (near 1690 space) }
  | Bits { count; value } ->
    let value = if near 1690 space then value lor (1 lsl count) else value in
    if count < 15 then Bits { count = count + 1; value }
    else begin
      if value land 0xFF = lnot (value lsr 8) land 0xFF then emit (value land 0xFF);
      Idle
    end

let noise = ref 7

let jitter width =
  noise := ((!noise * 1103) + 12345) land 0xFFFF;
  width + (width * ((!noise lsr 8) - 128) / 500)

let pulses key =
  let word = key lor ((lnot key land 0xFF) lsl 8) in
  let bit i = (jitter 560, jitter (if (word lsr i) land 1 = 1 then 1690 else 560)) in
  let bits = List.init 16 bit in
  (jitter 9000, 4500) :: bits

let () =
  let n = read_int () in
  let volume = ref 10 and channel = ref 0 and muted = ref false and presses = ref 0 in
  let press key =
    incr presses;
    match Option.value (List.assoc_opt key keymap) ~default:Unknown with
    | Volume change -> volume := max 0 (min 30 (!volume + change))
    | Channel digit -> channel := ((!channel * 10) + digit) mod 1000
    | Mute -> muted := not !muted
    | Unknown -> ()
  in
  let state = ref Idle in
  for i = 1 to n do
    state := List.fold_left (step press) !state (pulses (i * 7 mod 19))
  done;
  Printf.printf "%d %d %d %b\n" !presses !volume !channel !muted
