external fill_slice : bytes -> int -> int -> unit = "riot_rng_fill"

let fill buffer ~pos ~len = fill_slice buffer pos len

let bytes len =
  let buffer = Bytes.create len in
  fill buffer ~pos:0 ~len;
  buffer

let string len = Bytes.unsafe_to_string (bytes len)

let bits () =
  let buffer = bytes 4 in
  ((Bytes.get_uint16_le buffer 0 lsl 16) lor Bytes.get_uint16_le buffer 2) land 0x3fff_ffff
