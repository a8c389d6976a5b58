(* Takes the step of Store that standard input names, and prints all that is then stored. *)
open Riot

let item serial = String.init [| 30; 100; 0; 2048; 90; 1500; 2000 |].(serial mod 7) (fun i -> Char.chr ((serial + i) land 255))

let () =
  let queue = Store.Queue.open_ "log" ~capacity:9000 in
  match read_line () with
  | "push" -> if Store.Queue.push queue (item (Store.Queue.pushed queue)) <> Ok () then print_endline "full"
  | "drop" -> Store.Queue.drop queue
  | "set" -> Store.set "name" (item (Store.Queue.pushed queue))
  | "fill" ->
    (* A queue that has filled the volume can be emptied, also after a setting that did not fit. *)
    let large = Store.Queue.open_ "large" ~capacity:1_000_000 and item = String.make 700 'x' in
    (try while Store.Queue.push large item = Ok () do () done with Sys_error _ -> print_endline "no room");
    (try Store.set "large" (String.make 9000 'x') with Sys_error _ -> print_endline "no room");
    assert (Store.Queue.length large > 10 && not (Sys.file_exists "large.set.new"));
    while Store.Queue.length large > 0 do
      assert (Store.Queue.peek large = Some item);
      Store.Queue.drop large
    done;
    assert (Store.Queue.push large item = Ok ())
  | _ ->
    (* One more push shows that what a cut has left does no harm. This empties the queue. *)
    let pushed = Store.Queue.pushed queue and length = Store.Queue.length queue in
    Printf.printf "%d %d %d\n" pushed length (Hashtbl.hash (Store.get "name"));
    let is_extended = Store.Queue.push queue "last" = Ok () in
    for serial = pushed - length to pushed - 1 do
      assert (Store.Queue.peek queue = Some (item serial));
      Store.Queue.drop queue
    done;
    assert (Store.Queue.peek queue = if is_extended then Some "last" else None);
    Store.Queue.drop queue;
    let is_page name = int_of_string_opt (List.nth (String.split_on_char '.' name) 1) <> None in
    assert (List.length (List.filter is_page (Array.to_list (Sys.readdir "."))) <= 2)
