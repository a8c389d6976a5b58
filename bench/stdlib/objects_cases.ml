open Timing

class counter start = object
  val mutable count = start
  method add n = count <- count + n
  method count = count
  method copy = {< count = count + 1 >}
end

class doubler start = object (self)
  inherit counter start as super
  method! add n = super#add (n + (self#count land 1))
end

let () =
  main
    [ ("send", fun size ->
        let all = Array.init 4 (fun i -> if i land 1 = 0 then new counter i else new doubler i) in
        fun () -> total size (fun i -> let c = all.(i land 3) in c#add i; c#count));
      ("new", fun size () -> total size (fun i -> (new doubler i)#count));
      ("copy", fun size -> let c = new counter size in fun () -> total size (fun _ -> c#copy#count)) ]
