(* Running out of room at each point of a function in turn. *)

let hoard = ref []
let spare = ref Bytes.empty

let fill () =
  try while true do hoard := 0 :: !hoard done with Out_of_memory | Stack_overflow -> ()

(* Reading the two keeps the optimiser from dropping them. *)
let () = at_exit (fun () -> if List.length !hoard + Bytes.length !spare < 0 then exit 1)

(* Calls [f] with a heap that leaves about so many words. The last cell may leave up to two more,
   so each number of free words comes up once at least in a series. *)
let in_full_heap words f =
  spare := Bytes.create (4 * words);
  fill ();
  spare := Bytes.empty;
  f ()

(* Calls [f] on a stack that leaves about so many words. *)
let on_full_stack words f =
  spare := Bytes.create (4 * words);
  let reached = ref false in
  let rec descend () =
    try descend (); reached := true
    with (Out_of_memory | Stack_overflow) when not !reached ->
      reached := true;
      spare := Bytes.empty;
      f ()
  in
  descend ()

(* Runs [f] with more and more room, until it has had enough 20 times in a row, and [after] each
   time with all the room. [after] raises if it finds something wrong. *)
let run name ~after f =
  let series squeeze =
    let failures = ref 0 and successes = ref 0 and words = ref 0 in
    while !successes < 20 do
      (match squeeze !words f with
       | () -> incr successes
       | exception (Out_of_memory | Stack_overflow) -> incr failures; successes := 0);
      hoard := [];
      after ();
      incr words
    done;
    !failures > 0
  in
  match series in_full_heap && series on_full_stack with
  | true -> Printf.printf "%s: whole\n%!" name
  | false -> Printf.printf "%s: never ran out\n%!" name
  | exception e -> hoard := []; Printf.printf "%s: %s\n%!" name (Printexc.to_string e)
