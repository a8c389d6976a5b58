%{ let variables : (string, int) Hashtbl.t = Hashtbl.create 4 %}
%token <int> NUMBER
%token <string> NAME
%token PLUS MINUS TIMES OVER OPEN CLOSE EQUALS END EOF
%left PLUS MINUS
%left TIMES OVER
%nonassoc NEGATE
%start session
%type <string list> session
%%
session: statements EOF { List.rev $1 };
statements: { [] } | statements statement END { $2 :: $1 };
statement:
  | NAME EQUALS sum { Hashtbl.replace variables $1 $3; $1 ^ " set" }
  | sum { Printf.sprintf "%d at %d-%d" $1 (Parsing.symbol_start ()) (Parsing.symbol_end ()) }
  | error { "syntax error" };
sum:
  | NUMBER { $1 }
  | NAME { Hashtbl.find variables $1 }
  | OPEN sum CLOSE { $2 }
  | sum PLUS sum { $1 + $3 }
  | sum MINUS sum { $1 - $3 }
  | sum TIMES sum { $1 * $3 }
  | sum OVER sum { if $3 = 0 then raise Parsing.Parse_error else $1 / $3 }
  | MINUS sum %prec NEGATE { - $2 };
