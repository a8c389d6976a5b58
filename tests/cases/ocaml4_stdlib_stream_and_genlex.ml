(* Checks Stream, Genlex and Pervasives, which OCaml 5 has dropped. Stream writes to its cells through Obj. *)
let rec factor tokens =
  match Stream.next tokens with
  | Genlex.Int n -> Pervasives.float_of_int n
  | Genlex.Float x -> x
  | Genlex.Kwd "(" -> let x = expression tokens in Stream.junk tokens; x
  | _ -> raise (Stream.Error "a number")

and expression tokens =
  let left = factor tokens in
  match Stream.peek tokens with
  | Some (Genlex.Kwd "+") -> Stream.junk tokens; left +. expression tokens
  | Some (Genlex.Kwd "*") -> Stream.junk tokens; left *. expression tokens
  | _ -> left

let () =
  let tokens = Genlex.make_lexer [ "let"; "="; "+"; "*"; "("; ")" ] (Stream.of_string (Pervasives.read_line ())) in
  (match Stream.npeek 3 tokens with
   | [ Genlex.Kwd "let"; Genlex.Ident name; Genlex.Kwd "=" ] ->
       for _ = 1 to 3 do Stream.junk tokens done;
       Printf.printf "%s = %g\n" name (expression tokens)
   | _ -> print_endline "no definition");
  let print = function Genlex.String s -> print_string s | Genlex.Char c -> print_char c | _ -> print_char '?' in
  Stream.iter print tokens;
  Printf.printf " %d\n" (Stream.count tokens)

let () =
  let tokens = Genlex.make_lexer [] (Stream.of_channel Pervasives.stdin) in
  let floats = Stream.from (fun i -> Option.map (fun _ -> factor tokens +. float i) (Stream.peek tokens)) in
  let first = Stream.of_list (Stream.npeek 2 floats) in
  Stream.iter (fun x -> Printf.printf "%g " (Pervasives.max x (Stream.next floats +. 1.))) first;
  Pervasives.print_float (Stream.next floats);
  try Pervasives.print_float (Stream.next floats) with Stream.Failure -> Pervasives.print_endline " end"
