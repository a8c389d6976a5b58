{ open Parser }

let digit = ['0'-'9']

rule token = parse
  | [' ' '\t' '\n'] { token lexbuf }
  | "(*" { comment 1 lexbuf }
  | digit+ as n { NUMBER (int_of_string n) }
  (* Two groups of unknown length need the engine with memory cells. *)
  | (digit+ as minutes) 'm' (digit+ as seconds) 's' { NUMBER ((int_of_string minutes * 60) + int_of_string seconds) }
  | ['a'-'z']+ as name { NAME name }
  | '+' { PLUS } | '-' { MINUS } | '*' { TIMES } | '/' { OVER }
  | '(' { OPEN } | ')' { CLOSE } | '=' { EQUALS } | ';' { END }
  | eof { EOF }

and comment depth = parse
  | "(*" { comment (depth + 1) lexbuf }
  | "*)" { if depth = 1 then token lexbuf else comment (depth - 1) lexbuf }
  | _ { comment depth lexbuf }
