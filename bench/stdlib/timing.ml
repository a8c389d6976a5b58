(* What the other files here share. Each lists cases. A case prepares its input for a size, and
   returns the operation to time, whose result goes into a checksum. *)

let scrambled i = i * 7919 mod 1009
let ints size = List.init size scrambled
let words size = List.init size (fun i -> "key" ^ string_of_int (scrambled i))
let text size = String.init size (fun i -> if i mod 7 = 6 then ' ' else Char.chr (97 + (scrambled i mod 26)))

(** [total size f] sums [f 0] to [f (size - 1)]. *)
let total size f =
  let sum = ref 0 in
  for i = 0 to size - 1 do sum := !sum + f i done;
  !sum

(** Reads a case's name, a size and a repeat count. Given no name, it prints the names. *)
let main cases =
  match read_line () with
  | exception End_of_file -> List.iter (fun (name, _) -> print_endline name) cases
  | name ->
    let operation = List.assoc name cases (read_int ()) in
    print_int (total (read_int ()) (fun _ -> operation () land 0xFFFF))
