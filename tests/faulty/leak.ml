(* A slow leak: every fiftieth request is never answered, and so stays in the table. *)

let pending = Hashtbl.create 16
let recent = Array.make 8 ""

let send id =
  let payload = Bytes.make 100 (Char.chr (65 + (id mod 26))) in
  Hashtbl.replace pending id payload

let receive id =
  recent.(id mod 8) <- Bytes.sub_string (Hashtbl.find pending id) 0 4;
  if id mod 50 <> 0 then Hashtbl.remove pending id

let () =
  print_endline "started";
  for id = 1 to 10_000 do
    send id;
    receive id
  done;
  print_endline ("the last reply was " ^ recent.(0))
