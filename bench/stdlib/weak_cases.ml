open Timing

module Names = Weak.Make (struct
  type t = string

  let equal = String.equal
  let hash = Hashtbl.hash
end)

let () =
  main
    [ ("set_get", fun size ->
        let keys = Array.of_list (words size) and weak = Weak.create size in
        fun () -> total size (fun i -> Weak.set weak i (Some keys.(i)); String.length (Option.get (Weak.get weak i))));
      ("merge", fun size ->
        let keys = Array.of_list (words size) and names = Names.create 7 in
        fun () -> total size (fun i -> String.length (Names.merge names keys.(i)))) ]
