let say = Printf.printf
let attempt f x = try string_of_int (f x) with Failure message | Invalid_argument message -> message

let () =
  say "%c %b\n" (Char.chr (Ctype.toupper 97)) (Ctype.isdigit 65 <> 0);
  let fraction, exponent = Math.frexp 48. in
  say "%g %g %g %d\n" (Math.hypot 3. 4.) (Math.floorf 2.5) fraction exponent;
  say "%s, %s\n" (attempt C_stdlib.abs (-5)) (attempt C_stdlib.abs min_int);
  say "%d %Ld %d\n" (C_stdlib.atoi " 42") (C_stdlib.llabs (-5_000_000_000L)) C_stdlib.exit_failure;
  let { C_stdlib.Div_t.quot; rem } = C_stdlib.div 17 5 in
  say "%d %d\n" quot rem;
  let text = String.concat ":" [ "key"; "value" ] in
  say "%d %s %s\n" (Cstring.strlen text) (Cstring.strchr text 58) (Cstring.strstr "a constant" "st");
  say "%s\n" (attempt Cstring.strlen "a\000");
  let bytes = Bytes.make 4 '.' in
  ignore (Cstring.unsafe_memcpy bytes "ab");
  say "%s\n" (Bytes.to_string bytes)
