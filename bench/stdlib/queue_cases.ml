open Timing

let () =
  main
    [ ("add_take", fun size ->
        let queue = Queue.create () in
        fun () ->
          for i = 1 to size do Queue.add i queue done;
          total size (fun _ -> Queue.take queue));
      ("stack", fun size ->
        let stack = Stack.create () in
        fun () ->
          for i = 1 to size do Stack.push i stack done;
          total size (fun _ -> Stack.pop stack)) ]
