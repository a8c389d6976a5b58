(* Checks that a full arena raises an exception, again and again, and that the program goes on. *)
(* test: memory=16K heavy ours *)
let rec dive n = if n < 0 then 0 else 1 + dive (n + 1)
let rec grow list = if List.length list > 1_000_000 then list else grow (Bytes.make 20 'x' :: list)

let attempt name f =
  match f () with
  | _ -> print_endline (name ^ " returned")
  | exception Stack_overflow -> print_endline (name ^ ": Stack_overflow")
  | exception Out_of_memory -> print_endline (name ^ ": Out_of_memory")

let () =
  let n = read_int () in
  let kept = List.init 20 (fun i -> string_of_int (i * n)) in
  for _ = 1 to 2 do
    attempt "recursion" (fun () -> print_int (dive n));
    attempt "list" (fun () -> print_int (List.length (grow [])));
    attempt "array" (fun () -> print_int (Array.make (n * 100_000) n).(n))
  done;
  print_endline (String.concat " " kept);
  print_int (dive n)
