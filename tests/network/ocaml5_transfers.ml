(* Block-wise transfers at the same time stay apart, whoever starts them. *)
open Riot
open Wire

let letters text = String.of_seq (List.to_seq (List.sort_uniq compare (List.of_seq (String.to_seq text))))
let echo (request : Coap.request) = Coap.content request.payload
let expand (request : Coap.request) = Coap.content (String.make 700 request.payload.[0])
let serving = Coap.serve [ Coap.resource "/echo" ~post:echo; Coap.resource "/expand" ~post:expand ]

let post path length c =
  match Coap.request ~port ~payload:(String.make length c) `Post Ipv6.loopback path with
  | Ok { status; body; _ } ->
    Printf.sprintf "%c: %s, %d of %s" c (Coap.string_of_status status) (String.length body) (letters body)
  | Error _ -> "error"

let at_once path length senders =
  let results = List.map (fun c -> (c, ref "")) senders in
  List.iter Fiber.join (List.map (fun (c, result) -> Fiber.spawn (fun () -> result := post path length c)) results);
  List.iter (fun (_, result) -> print_endline !result) results

let () =
  at_once "/echo" 700 [ 'a'; 'b'; 'c'; 'd'; 'e' ];
  at_once "/expand" 1 [ 'f'; 'g' ];
  (* Another client's, told apart by their Request-Tag. *)
  let part tag ?more n payload = ask tag (message ~payload 2 [ (11, "echo"); (27, block ?more n); (292, tag) ]) in
  part "x" ~more:true 0 (String.make 16 'x');
  part "y" ~more:true 0 (String.make 16 'y');
  part "x" 1 "X";
  part "y" 1 "Y";
  Event.cancel serving
