(* Checks that blit, fill and concat into old arrays keep new values alive, for boxes and floats. *)
let churn () = for i = 1 to 3000 do ignore (Sys.opaque_identity [ i; i ]) done
let show a = churn (); print_endline (String.concat "," (Array.to_list a))
let floats a = show (Array.map string_of_float a)

let () =
  print_endline "arrays";
  let old = Array.make 9 "-" in
  Gc.full_major ();
  Array.blit (Array.init 4 string_of_int) 1 old 0 3;
  Array.blit old 0 old 2 5;
  Array.fill old 6 2 (string_of_int 66);
  show old;
  Array.fill old 0 7 old.(8);
  show (Array.concat [ [||]; Array.sub old 5 3; [| "x" |]; Array.append old [||] ]);
  let flat = Array.init 6 float in
  Array.blit flat 0 flat 1 4;
  Array.fill flat 4 1 0.5;
  floats (Array.concat [ [||]; Array.sub flat 1 5; Array.append [||] (Array.make 2 9.) ]);
  Printf.printf "%b %b\n" (Array.make 0 1. = [||]) (Array.concat [] == Array.make 0 0.);
  let bytes = Bytes.make 23 '.' in
  for at = 0 to 4 do Bytes.fill bytes (at * 3) (11 - at) (Char.chr (97 + at)); print_endline (Bytes.to_string bytes) done
