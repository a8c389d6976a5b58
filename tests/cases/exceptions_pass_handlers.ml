(* With backtraces, a raise skips the handlers that would only pass its exception on. *)

exception Early
exception Carries of int

let depth = read_int ()

exception Late
exception Late_with of int
exception Alias = Late

module Make () = struct
  exception Own

  let fail () = raise Own
end

let rec instances n =
  if n = 0 then []
  else
    let module M = Make () in
    (M.fail, fun f -> try f () with M.Own -> n) :: instances (n - 1)

let rec fail n kind =
  if n > 0 then 1 + fail (n - 1) kind
  else
    match kind with
    | 0 -> raise Early
    | 1 -> raise (Carries depth)
    | 2 -> raise Late
    | 3 -> raise (Late_with depth)
    | 4 -> raise_notrace Early
    | 5 -> raise (Carries 0)
    | 6 -> 1 / n
    | _ -> raise Not_found

let cleaned = ref 0

let rec nest n kind =
  match n with
  | 0 -> fail depth kind
  | 1 -> ( try nest 0 kind with Carries 0 -> -1)
  | 2 -> ( try nest 1 kind with Alias -> -2)
  | 3 -> ( try nest 2 kind with Late_with x when x > depth -> -3)
  | 4 -> ( try nest 3 kind with Early -> -4)
  | 5 -> ( try nest 4 kind with e -> incr cleaned; raise e)
  | 6 -> ( try nest 5 kind with Carries x | Late_with x -> 100 + x)
  | 7 -> ( try nest 6 kind with Not_found as e -> incr cleaned; raise e)
  | _ -> ( try nest 7 kind with _ -> -8)

(* Each call has its own exception, and the innermost raises the outermost's. *)
let rec local n outermost =
  let exception Stop in
  let stop = match outermost with Some stop -> stop | None -> fun () -> raise Stop in
  try if n = 0 then stop () else 1000 + local (n - 1) (Some stop) with Stop -> n

let () =
  for kind = 0 to 7 do
    let result = nest (depth + 5) kind in
    Printf.printf "%d: %d, cleaned %d\n" kind result !cleaned
  done;
  Printf.printf "local %d\n" (local depth None);
  let all = instances depth in
  let guarded fail = List.fold_left (fun f (_, guard) () -> guard f) fail all in
  List.iter (fun (fail, _) -> Printf.printf "instance %d\n" (guarded fail ())) all
