(* [mix] has two callers and is larger than a call, so only a loop is worth its copies. *)
let mix a b = (((a * 31) + b) lxor (a lsr 3)) + (((b * 7) - a) land 63) + ((a lor b) lsl 2)

let () =
  let total = ref (input_byte stdin) in
  for i = 0 to input_byte stdin do
    total := mix (mix !total i) i land 63
  done;
  output_byte stdout (!total + 48)
