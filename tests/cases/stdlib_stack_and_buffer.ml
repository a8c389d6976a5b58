(* Checks Stack, Queue and Buffer, each made at start-up and filled afterwards. *)
let stack = Stack.create ()
let queue = Queue.of_seq (List.to_seq [ 0.125 ])
let buffer = Buffer.create 1
let floats = List.map float_of_string (String.split_on_char ' ' (read_line ()))
let show name list = Printf.printf "%s: %s\n" name (String.concat " " (List.map string_of_float list))

let () =
  Stack.add_seq stack (List.to_seq floats);
  let copy = Stack.copy stack in
  while Stack.length stack > 2 do
    let top = Stack.pop stack in
    Stack.push (top +. Stack.pop stack) stack;
    Queue.add (Stack.top stack) queue
  done;
  show "stack" (List.of_seq (Stack.to_seq stack));
  show "copy" (Stack.fold (fun list x -> x :: list) [] copy);
  Queue.transfer (Queue.copy queue) queue;
  show "queue" (List.of_seq (Queue.to_seq queue));
  Stack.clear stack;
  Printf.printf "%b %b\n" (Stack.is_empty stack) (Stack.top_opt stack = None);
  try print_float (Stack.pop stack) with Stack.Empty -> print_endline "empty"

let () =
  Buffer.add_substitute buffer String.uppercase_ascii (read_line ());
  Printf.bprintf buffer " %d" (Buffer.length buffer);
  print_endline (Buffer.contents buffer);
  Buffer.truncate buffer 2;
  Buffer.add_buffer buffer buffer;
  let x = List.nth floats 5 in
  Buffer.add_int64_be buffer (Int64.bits_of_float x);
  Buffer.add_int32_le buffer (Int32.bits_of_float x);
  Buffer.add_int16_be buffer (truncate x);
  Buffer.add_subbytes buffer (Buffer.to_bytes buffer) 1 2;
  Printf.printf "%S %C %S\n" (Buffer.contents buffer) (Buffer.nth buffer 4) (Buffer.sub buffer 1 3);
  Printf.printf "%g\n" (Int64.float_of_bits (Bytes.get_int64_be (Buffer.to_bytes buffer) 4));
  Buffer.reset buffer;
  Buffer.add_seq buffer (String.to_seq (string_of_float x));
  Buffer.output_buffer stdout buffer;
  print_newline ()
