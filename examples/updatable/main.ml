(* A node whose program can be replaced over CoAP. Change the greeting, and then:

     ocaml-riot push 'coap://[ADDRESS]/update' --key private.pem --sequence 1
     coap-client -m get 'coap://[ADDRESS]/hello'

   The new program stays only if it gets that request within a minute. *)

open Riot

let greeting = "Hello"

(* A node that can be reached can be mended, so that is the test to pass. *)
let hello _ =
  Update.confirm ();
  Coap.content greeting

let () =
  Printf.printf "Program %Ld, started by: %s\n" (Update.sequence ())
    (Board.string_of_reset_reason (Board.reset_reason ()));
  if Update.state () = `Rolled_back then print_endline "A newer program has failed";
  Option.iter (Printf.printf "The last crash: %s") (Board.last_crash ());
  ignore (Coap.serve [ Coap.resource "/hello" ~get:hello; Coap.updates "/update" ]);
  List.iter (fun address -> Printf.printf "Address: %s\n%!" (Ipv6.to_string address)) (Ipv6.own ())
