(* Evaluates statements with an ocamllex lexer and an ocamlyacc parser that recovers from errors. *)
let () = List.iter print_endline (Parser.session Lexer.token (Lexing.from_channel stdin))
