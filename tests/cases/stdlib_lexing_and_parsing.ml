(* Checks Lexing and Parsing with a parser for sums of floats, such as "1.5 + 2". *)
type token = Number of float | Plus | End

(* A lexer without tables, which moves through the buffer as a generated one does. *)
let rec token (buffer : Lexing.lexbuf) =
  let rec peek () =
    if buffer.lex_curr_pos < buffer.lex_buffer_len then Some (Bytes.get buffer.lex_buffer buffer.lex_curr_pos)
    else if buffer.lex_eof_reached then None
    else (buffer.refill_buff buffer; peek ())
  in
  let advance () =
    buffer.lex_curr_pos <- buffer.lex_curr_pos + 1;
    buffer.lex_curr_p <- { buffer.lex_curr_p with pos_cnum = buffer.lex_abs_pos + buffer.lex_curr_pos }
  in
  let rec digits () = match peek () with Some ('0' .. '9' | '.') -> advance (); digits () | _ -> () in
  buffer.lex_start_pos <- buffer.lex_curr_pos;
  buffer.lex_start_p <- buffer.lex_curr_p;
  match peek () with
  | None -> End
  | Some '+' -> advance (); Plus
  | Some '\n' -> advance (); Lexing.new_line buffer; token buffer
  | Some ' ' -> advance (); token buffer
  | Some _ -> digits (); Number (float_of_string (Lexing.lexeme buffer))

(* The tables that ocamlyacc makes for
     main: sum End
     sum: Number | sum Plus Number *)
let tables : Parsing.parse_tables =
  let number env depth : float = Parsing.peek_val env depth in
  let add env =
    let at = Parsing.rhs_start_pos 3 in
    Printf.printf "%g at %s:%d:%d, from %d to %d\n" (number env 0) at.pos_fname at.pos_lnum (at.pos_cnum - at.pos_bol)
      (Parsing.symbol_start ()) (Parsing.symbol_end ());
    Obj.repr (number env 2 +. number env 0)
  in
  { actions =
      [| (fun _ -> failwith "parser");
         (fun env -> Obj.repr (number env 1));
         (fun env -> Obj.repr (number env 0));
         add;
         (fun env -> raise (Parsing.YYexit (Parsing.peek_val env 0))) |];
    transl_const = [| 258; 259; 0 |];
    transl_block = [| 257; 0 |];
    lhs = "\255\255\001\000\002\000\002\000\000\000";
    len = "\002\000\002\000\001\000\003\000\002\000";
    defred = "\000\000\000\000\000\000\002\000\004\000\000\000\000\000\001\000\003\000";
    dgoto = "\002\000\004\000\005\000";
    sindex = "\001\000\002\255\000\000\000\000\000\000\254\254\003\255\000\000\000\000";
    rindex = "\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000";
    gindex = "\000\000\000\000\000\000";
    tablesize = 4;
    table = "\006\000\007\000\001\000\003\000\008\000";
    check = "\002\001\003\001\001\000\001\001\001\001";
    error_function = Parsing.parse_error;
    names_const = "Plus\000End\000";
    names_block = "Number\000" }

let parse name buffer =
  Lexing.set_filename buffer name;
  match (Parsing.yyparse tables 1 token buffer : float) with
  | sum -> Printf.printf "sum %g\n" sum; sum
  | exception Parsing.Parse_error -> Printf.printf "error at %d\n" (Lexing.lexeme_start buffer); 0.

let () =
  let sum = parse "input" (Lexing.from_channel stdin) in
  Parsing.clear_parser ();
  ignore (parse "text" (Lexing.from_string (Printf.sprintf "%g + %g + + 1" sum sum)))
