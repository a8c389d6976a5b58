type entry = { time : Daytime.t; text : string }

let capacity = 16
let entries : entry Queue.t = Queue.create ()
let print_entry { time; text } = Printf.printf "%s  %s\n%!" (Daytime.to_string time) text

let add format =
  Printf.ksprintf
    (fun text ->
      let entry = { time = Daytime.now (); text } in
      if Queue.length entries = capacity then ignore (Queue.pop entries);
      Queue.push entry entries;
      print_entry entry)
    format

let print ~last =
  let skipped = Queue.length entries - last in
  Queue.to_seq entries |> List.of_seq
  |> List.iteri (fun i entry -> if i >= skipped then print_entry entry)
