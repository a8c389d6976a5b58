(* Talks to a cellular modem: assembles its lines, parses them, and sends the next command. *)

type reply = Okay | Failed of int | Signal of int | Message of string * string | Other

let after prefix line =
  let length = String.length prefix in
  if String.length line >= length && String.sub line 0 length = prefix then
    Some (String.split_on_char ',' (String.sub line length (String.length line - length)))
  else None

let unquote text = String.sub text 1 (String.length text - 2)

let parse line =
  if line = "OK" then Okay
  else
    match (after "+CSQ: " line, after "+CMT: " line, after "+CME ERROR: " line) with
    | Some [ level; _ ], _, _ -> Signal ((2 * int_of_string level) - 113)
    | _, Some [ sender; text ], _ -> Message (unquote sender, String.uppercase_ascii (String.trim text))
    | _, _, Some [ code ] -> Failed (int_of_string code)
    | _ -> Other

let line = Buffer.create 64
let commands = Queue.create ()
let senders = Hashtbl.create 8
let sent = ref 0
let level = ref 0

let handle = function
  | Okay -> Option.iter (fun command -> sent := !sent + String.length command) (Queue.take_opt commands)
  | Failed code -> if code > 20 then Queue.clear commands
  | Signal dbm -> level := ((3 * !level) + dbm) / 4
  | Message (sender, text) ->
    let count = 1 + Option.value (Hashtbl.find_opt senders sender) ~default:0 in
    Hashtbl.replace senders sender count;
    if text = "STATUS" then
      Queue.add (String.concat "" [ "AT+CMGS=\""; sender; "\"\r"; string_of_int !level; " dBm\026" ]) commands
  | Other -> ()

let receive = function
  | '\r' -> ()
  | '\n' ->
    if Buffer.length line > 0 then handle (parse (Buffer.contents line));
    Buffer.clear line
  | c -> Buffer.add_char line c

let () =
  let n = read_int () in
  for i = 1 to n do
    let text =
      match i mod 6 with
      | 0 -> "+CSQ: " ^ string_of_int (i mod 31) ^ ",99"
      | 1 | 4 -> "+CMT: \"+1555010" ^ string_of_int (i mod 7) ^ "\", status"
      | 2 -> "+CME ERROR: " ^ string_of_int (i mod 23)
      | _ -> "RING\r\nOK"
    in
    String.iter receive ("\r\n" ^ text ^ "\r\n")
  done;
  Printf.printf "%d %d %d\n" !sent !level (Hashtbl.length senders)
