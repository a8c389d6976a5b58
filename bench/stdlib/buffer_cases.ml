open Timing

let filled add size () =
  let buffer = Buffer.create 16 in
  for i = 1 to size do add buffer i done;
  String.length (Buffer.contents buffer)

let () =
  main
    [ ("add_char", filled (fun b i -> Buffer.add_char b (Char.unsafe_chr (i land 127))));
      ("add_string", filled (fun b _ -> Buffer.add_string b "reading"));
      ("add_uint16", filled Buffer.add_uint16_le) ]
