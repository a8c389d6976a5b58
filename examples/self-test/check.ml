exception Skipped of string

let passed = ref 0
let failed = ref 0
let skipped = ref 0
let unwanted = ref []
let leave_out words = unwanted := words

let report count outcome name detail =
  incr count;
  List.iter print_string [ outcome; " "; name; (if detail = "" then "" else ": "); detail; "\n" ];
  flush stdout

(* The compiler follows 400 blocks to one place, such as [print_string]. If there are more, it must
   assume that they are written, and keeps them in RAM. So only copies of the names go there. *)
let copy literal = String.init (String.length literal) (fun i -> literal.[i])

let skip reason = raise (Skipped (copy reason))

let check name f =
  let name = copy name in
  match
    if List.exists (fun prefix -> String.starts_with ~prefix name) !unwanted then skip "as typed";
    f ()
  with
  | () -> report passed "ok  " name ""
  | exception Skipped reason -> report skipped "skip" name reason
  | exception Assert_failure (file, line, _) ->
    report failed "FAIL" name (Printf.sprintf "%s, line %d" file line)
  | exception other -> report failed "FAIL" name (Printexc.to_string other)

let verdict () =
  let word = if !failed = 0 then "PASSED" else "FAILED" in
  Printf.printf "%s: %d ok, %d failed, %d skipped\n%!" word !passed !failed !skipped;
  !failed = 0

let parts = ref []
let part name run = parts := (name, run) :: !parts

let run_part name ~needs =
  match List.assoc_opt name !parts with
  | Some run -> run ()
  | None -> report skipped "skip" name ("not in this build; it needs " ^ needs)

let text expected actual =
  if actual <> expected then Printf.ksprintf failwith "got %s, not %s" actual expected

let within (least, most) actual =
  if actual < least || actual > most then
    Printf.ksprintf failwith "got %d, not %d to %d" actual least most

let refused f = match f () with _ -> false | exception Invalid_argument _ -> true
let busy f = match f () with _ -> false | exception Riot.Busy _ -> true
let closed f = match f () with _ -> false | exception Riot.Closed _ -> true

let elapsed_ms f =
  let start = Riot.Timer.now_ms () in
  f ();
  Int64.(to_int (sub (Riot.Timer.now_ms ()) start))

let opaque value = Marshal.from_string (Marshal.to_string value []) 0
let pattern length = String.init length (fun i -> Char.chr ((i + (i / 251)) land 255))
