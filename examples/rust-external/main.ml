(* Functions from src/lib.rs. *)

external mean : string -> float = "mean"
external range : string -> (int * int) option = "range"

let describe bytes =
  match (mean bytes, range bytes) with
  | mean, Some (low, high) -> Printf.printf "mean %.2f, from %d to %d\n" mean low high
  | _, None -> ()
  | exception Failure message -> print_endline message

let () = List.iter describe [ "abc"; "" ]
