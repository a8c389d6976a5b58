(* Keeps a given number of bytes live, in small blocks, while it allocates short-lived lists.
   If asked, it also keeps replacing the old data, so that full collections have work to do. *)

let cell_bytes = 12
let slots = 64
let rec cells n tail = if n = 0 then tail else cells (n - 1) (n :: tail)
let sum = List.fold_left ( + )

let () =
  let length = read_int () / slots / cell_bytes in
  let replaces = read_int () <> 0 in
  let n = read_int () in
  let old = Array.init slots (fun _ -> cells length []) in
  let total = ref 0 in
  for i = 1 to n do
    total := sum !total (cells (8 + (i land 7)) []) land 0xFFFFFF;
    if replaces && i land 7 = 0 then begin
      let slot = (i lsr 3) * 29 mod slots in
      old.(slot) <- [];
      old.(slot) <- cells length []
    end
  done;
  print_int (Array.fold_left sum !total old)
