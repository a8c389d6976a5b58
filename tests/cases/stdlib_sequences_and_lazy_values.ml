(* Checks Seq, Lazy, Fun, Bool and Scanf with floats. The collector may skip a forced lazy value, but not a float's. *)
let line = read_line ()
let show name list = Printf.printf "%s: %s\n" name (String.concat " " (List.map string_of_float list))

let floats =
  let source = Scanf.Scanning.from_string line in
  let next () = if Scanf.Scanning.end_of_input source then None else Some (Scanf.bscanf source " %f" Fun.id, ()) in
  List.of_seq (Seq.unfold next ())

let () =
  let pairs = Seq.flat_map (fun x -> Seq.cons x (Seq.return (x /. 2.))) (List.to_seq floats) in
  let kept = Seq.filter_map (fun x -> if x > 1. then Some (x -. 1.) else None) (Seq.append pairs pairs) in
  show "sequence" (Array.to_list (Array.of_seq (Seq.filter (Fun.negate Float.is_integer) kept)));
  Printf.printf "%g\n" (Seq.fold_left (Fun.flip ( -. )) 0. (Seq.map (fun x -> Bool.to_float (x > 0.)) pairs))

let () =
  let delay i x = if i land 1 = 0 then Lazy.from_val x else Lazy.from_fun (fun () -> print_char '.'; x *. 2.) in
  let cells = Array.of_list (List.mapi delay floats) in
  let negated = Array.map (Lazy.map_val Float.neg) cells in
  Array.iter (fun cell -> print_int (Bool.to_int (Lazy.is_val cell))) negated;
  Fun.protect ~finally:Gc.minor (fun () -> show "forced" (List.map Lazy.force (Array.to_list negated)));
  show "copied" (List.map Lazy.force_val (Array.to_list (Array.append (Array.sub cells 1 2) (Array.make 2 cells.(0)))))
