(* Parses a configuration file with parser combinators. *)

type 'a parser = string -> int -> ('a * int) option

let return value : _ parser = fun _ at -> Some (value, at)

let ( let* ) (p : _ parser) (f : _ -> _ parser) : _ parser =
 fun text at -> match p text at with Some (value, at) -> f value text at | None -> None

let ( <|> ) p q text at = match p text at with None -> q text at | found -> found
let ( >>| ) p f = let* value = p in return (f value)
let ( *> ) p q = let* _ = p in q
let ( <* ) p q = let* value = p in q *> return value
let char c text at = if at < String.length text && text.[at] = c then Some (c, at + 1) else None

let span accepts text start =
  let rec stop at = if at < String.length text && accepts text.[at] then stop (at + 1) else at in
  let at = stop start in
  Some (String.sub text start (at - start), at)

let span1 accepts = let* s = span accepts in if s = "" then fun _ _ -> None else return s
let rec many p = (let* first = p in many p >>| List.cons first) <|> return []
let token p = p <* span (fun c -> c = ' ' || c = '\n')
let symbol c = token (char c)
let name = token (span1 (function 'a' .. 'z' | '_' -> true | _ -> false))

type value = Number of int | Text of string | Switch of bool | Values of value list

let rec value text at =
  (token (span1 (fun c -> c >= '0' && c <= '9')) >>| (fun digits -> Number (int_of_string digits))
  <|> (char '"' *> span (( <> ) '"') <* symbol '"' >>| fun s -> Text s)
  <|> (name >>| fun word -> Switch (word = "on"))
  <|> (symbol '(' *> many value <* symbol ')' >>| fun values -> Values values))
    text at

let setting = let* key = name <* symbol '=' in value >>| fun value -> (key, value)
let section = let* title = symbol '[' *> name <* symbol ']' in many setting >>| fun s -> (title, s)

let rec weight = function
  | Number n -> n
  | Text s -> String.length s
  | Switch on -> if on then 1 else 0
  | Values values -> List.fold_left (fun sum v -> sum + weight v) 0 values

let file i =
  "[radio]\nchannel = " ^ string_of_int (11 + (i mod 16))
  ^ "\npower = 4\nname = \"north field\"\nretry_delays = (10 20 (40 80) 160)\n"
  ^ "[sensors]\nsoil = on\nrain = off\ninterval = " ^ string_of_int (i * 30) ^ "\n"

let () =
  let n = read_int () in
  let sum = ref 0 in
  for i = 1 to n do
    match many section (file i) 0 with
    | None -> failwith "no parse"
    | Some (sections, length) ->
      let interval = List.assoc "interval" (List.assoc "sensors" sections) in
      let all = List.concat_map snd sections |> List.map snd in
      sum := ((!sum * 7) + length + weight interval + weight (Values all)) land 0xFFFFFF
  done;
  Printf.printf "%d\n" !sum
