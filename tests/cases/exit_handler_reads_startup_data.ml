(* The queue's cells are built in the heap at start-up. In an arena too small for them, the exit
   handler must not find the queue half built. *)

let queue = Queue.create ()
let () = for i = 1 to 40 do Queue.add (ref i) queue done
let total () = Queue.fold (fun sum item -> sum + !item) 0 queue
let () = at_exit (fun () -> print_endline (string_of_int (total ())))

let () =
  for i = 1 to read_int () do
    Queue.add (ref i) queue;
    incr (Queue.pop queue)
  done
