open Timing

let on_bytes f size = let bytes = Bytes.of_string (text size) in fun () -> f bytes size

let () =
  main
    [ ("make", fun size () -> Bytes.get_uint8 (Bytes.make size 'a') 3);
      ("copy", on_bytes (fun b _ -> Bytes.get_uint8 (Bytes.copy b) 3));
      ("blit", on_bytes (fun b size -> Bytes.blit b 0 b 1 (size - 1); Bytes.get_uint8 b 3));
      ("uint16", on_bytes (fun b size -> total (size - 1) (Bytes.get_uint16_be b)));
      ("int32", on_bytes (fun b size ->
        total (size - 4) (fun i -> Bytes.set_int32_le b i (Bytes.get_int32_be b (i + 1)); i))) ]
