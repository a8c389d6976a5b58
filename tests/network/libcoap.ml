(* The client, against libcoap's example server. Its address may follow the port on the input. *)

open Riot

let port = Wire.port
let address = try Ipv6.of_string (read_line ()) with End_of_file -> Ipv6.loopback
let get ?query path = Result.get_ok (Coap.request ~port ?query `Get address path)

let () =
  let links = get "/.well-known/core" in
  assert (links.format = Some `Link_format && String.length links.body > 50);
  assert (Int64.of_string (get ~query:[ "ticks" ] "/time").body > 0L);
  Wire.show_result "separate response" (Coap.request ~port ~query:[ "1" ] `Get address "/async");
  Wire.show_result "missing" (Coap.request ~port `Get address "/missing");
  let payload = String.init 3000 (fun n -> Char.chr (32 + (n mod 91))) in
  Wire.show_result "large PUT" (Coap.request ~port ~payload `Put address "/example_data");
  Printf.printf "large GET is the same: %b\n" ((get "/example_data").body = payload);
  let count = ref 0 in
  let on_time result =
    assert (Coap.is_success (Result.get_ok result).Coap.status);
    incr count;
    if !count = 3 then (print_endline "three states observed"; exit 0)
  in
  ignore (Coap.observe ~port address "/time" on_time)
