let fold_left f start text =
  let total = ref start in
  String.iter (fun char -> total := f !total char) text;
  !total

let for_all holds text = fold_left (fun so_far char -> so_far && holds char) true text

let starts_with ~prefix text =
  String.length text >= String.length prefix && String.sub text 0 (String.length prefix) = prefix

let get_uint16_le text = Bytes.get_uint16_le (Bytes.unsafe_of_string text)
let get_uint16_be text = Bytes.get_uint16_be (Bytes.unsafe_of_string text)
let get_int32_be text = Bytes.get_int32_be (Bytes.unsafe_of_string text)
