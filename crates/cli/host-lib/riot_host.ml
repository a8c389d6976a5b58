exception Reset
exception Stopped of string

let () =
  Printexc.register_printer (function
    | Reset -> Some "Riot_sim.Reset"
    | Stopped cause -> Some ("Riot_sim.Stopped: " ^ cause)
    | _ -> None)

let on_uncaught = ref ignore

(* The library's state *)

let saved = ref []

let rec save value =
  if Obj.is_block value && Obj.tag value < 244 && not (List.mem_assq value !saved) then begin
    let fields = List.init (Obj.size value) (Obj.field value) in
    saved := (value, fields) :: !saved;
    List.iter save fields
  end

let keep values = List.iter save values

(* Only a mutable field can differ, so no constant is written. *)
let restore (block, fields) =
  List.iteri (fun i field -> if Obj.field block i != field then Obj.set_field block i field) fields

(* The line *)

(* Ctrl-C must neither cut a frame in two nor reach the board, which inherits the mask. *)
let undisturbed f =
  let mask = Unix.sigprocmask SIG_BLOCK [ Sys.sigint ] in
  let unblock () = ignore (Unix.sigprocmask SIG_SETMASK mask) in
  match f () with result -> unblock (); result | exception e -> unblock (); raise e

(* What `ocaml-riot top --port` has told this very process. *)
let live_options =
  let options owner baud port =
    if owner = Unix.getpid () then [ "--baud=" ^ baud; "--port=" ^ port ] else []
  in
  match Sys.getenv_opt "OCAML_RIOT_TOPLEVEL" with
  | Some line -> Scanf.sscanf line "%d %s %s@\000" options
  | None -> []

let is_live = live_options <> []
let opened = ref None

(* A test runner's forked worker gets a board of its own. *)
let line () =
  match !opened with
  | Some (owner, channels) when owner = Unix.getpid () -> channels
  | _ ->
    let arguments = Array.of_list (Riot_command.path :: "host" :: "board" :: live_options) in
    let channels = Unix.open_process_args Riot_command.path arguments in
    opened := Some (Unix.getpid (), channels);
    channels

let send letter text =
  let _, output = line () in
  output_char output letter;
  output_binary_int output (String.length text);
  output_string output text;
  flush output

let receive () =
  let input, _ = line () in
  try
    let letter = input_char input in
    (letter, really_input_string input (input_binary_int input))
  with End_of_file -> ('E', "the process that serves the board has ended")

let halted = ref None
let models = Hashtbl.create 8
let in_model = ref false

(* A model's exception waits until the board has finished the transfer. *)
let rec answer ~fault =
  let halt e = halted := Some e; raise e in
  match receive () with
  | 'D', text -> Option.iter raise fault; text
  | 'R', _ -> halt Reset
  | 'M', text ->
    let play () =
      Scanf.sscanf text "%s@:%d:%n" (fun device detail start ->
          Hashtbl.find models device detail (String.sub text start (String.length text - start)))
    in
    in_model := true;
    let reply, fault = try (play (), fault) with e -> ("", Some e) in
    in_model := false;
    Option.iter raise !halted;
    send 'D' reply;
    answer ~fault
  | _, cause -> halt (Stopped cause)

let exchange letter text =
  (* After a reset the surroundings are still there. *)
  (match !halted with
   | Some Reset when letter <> 'D' -> ()
   | halted -> Option.iter raise halted);
  if is_live && not (String.contains "DL" letter) then failwith "Riot_sim needs the simulated board";
  if !in_model && String.contains "DNO" letter then
    invalid_arg "Riot_sim: a device's model cannot use the board";
  undisturbed (fun () -> send letter text; answer ~fault:None)

(* The toplevel starts only with its board, and ends only when that is free again. *)
let () =
  if is_live then begin
    (try ignore (exchange 'L' "") with Stopped cause -> prerr_endline ("error: " ^ cause); exit 1);
    at_exit (fun () -> undisturbed (fun () -> ignore (Unix.close_process (line ()))))
  end

let attach device model =
  Hashtbl.replace models device model;
  ignore (exchange 'M' device)

let boot () =
  if !halted = Some Reset then halted := None;
  List.iter restore !saved

let fresh_board () =
  if not is_live then halted := None;
  (try ignore (exchange 'N' "") with Stopped _ when not is_live -> ());
  halted := None;
  Hashtbl.reset models;
  boot ()

(* Calls *)

type outcome = Lacking | Returned of Obj.t * (int * bytes) list | Invalid of string | Failed of string

(* What is too large for the board stays too large for whatever it is meant to be. *)
let narrow value =
  if Obj.is_int value then Obj.repr (max (-0x4000_0000) (min 0x3fff_ffff (Obj.obj value))) else value

let call name number arguments =
  let request = Marshal.to_string (number, List.map narrow arguments) [ Compat_32 ] in
  match Marshal.from_string (exchange 'D' request) 0 with
  | Returned (result, written) ->
    let copy (i, bytes) = Bytes.blit bytes 0 (Obj.obj (List.nth arguments i)) 0 (Bytes.length bytes) in
    List.iter copy written;
    result
  | Lacking -> failwith (name ^ " is not in the firmware's OCAML_UPDATE_FAMILIES, or not for a prompt")
  | Invalid message -> invalid_arg message
  | Failed message -> failwith message

let numbers = List.mapi (fun number name -> (name, number)) Riot_command.calls

let remote name arity =
  let number = List.assoc name numbers in
  let rec gather left taken =
    if left = 0 then call name number (List.rev taken)
    else Obj.repr (fun argument -> gather (left - 1) (argument :: taken))
  in
  gather arity []

let missing name =
  Obj.repr (fun _ -> failwith (name ^ " needs the board's own runtime: use `ocaml-riot run`"))
