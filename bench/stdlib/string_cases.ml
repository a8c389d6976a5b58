open Timing

let on_text f size = let text = text size in fun () -> f text
let on_two f size = let a = text size and b = text size in fun () -> f a b

let () =
  main
    [ ("append", on_two (fun a b -> Char.code (a ^ b).[3]));
      ("sub", on_text (fun s -> Char.code (String.sub s 1 (String.length s - 2)).[3]));
      ("equal", on_two (fun a b -> Bool.to_int (String.equal a b)));
      ("compare", on_two String.compare);
      ("contains", on_text (fun s -> Bool.to_int (String.contains s '!')));
      ("split_on_char", on_text (fun s -> List.length (String.split_on_char ' ' s)));
      ("uppercase", on_text (fun s -> Char.code (String.uppercase_ascii s).[3]));
      ("concat", fun size -> let l = words size in fun () -> String.length (String.concat ", " l));
      ("hash", on_text Hashtbl.hash);
      ("digest", on_text (fun s -> Char.code (Digest.string s).[0]));
      ("of_int", fun size () -> total size (fun i -> String.length (string_of_int (i * i * i))));
      ("to_int", fun size ->
        let numbers = Array.init size (fun i -> string_of_int (i * i * i)) in
        fun () -> total size (fun i -> int_of_string numbers.(i))) ]
