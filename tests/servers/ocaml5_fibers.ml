(* Fibers share a client, and those that are cancelled leave no connection taken. *)
open Riot
open Setup

let rec acknowledge client text =
  if text <> "" then begin
    say client (if text.[0] = '\x10' then "\x20\002\000\000" else if text.[0] = '\x32' then "\x40\002" ^ String.sub text 5 2 else "");
    let length = 2 + Char.code text.[1] in
    acknowledge client (String.sub text length (String.length text - length))
  end

let () =
  let silent = serve (fun _ _ -> ()) and tls = Tls.psk ~identity:"node" ~key:"0123456789abcdef" in
  let cancelled f = assert (Fiber.with_timeout ~ms:100 (fun () -> ignore (f ())) = Error `Timeout); Timer.sleep_ms 100 in
  for _ = 1 to 5 do
    cancelled (fun () -> Mqtt.connect ~port:silent ~client_id:"node" "::1");
    cancelled (fun () -> Mqtt.connect ~tls ~port:silent ~client_id:"node" "::1");
    cancelled (fun () -> Http.get ("http://[::1]:" ^ string_of_int silent));
    cancelled (fun () -> Tls.connect tls "::1" ~port:silent)
  done;
  let t = Result.get_ok (Mqtt.connect ~port:(serve acknowledge) ~client_id:"node" "::1") and count = ref 0 in
  let publish () = for _ = 1 to 10 do if Mqtt.publish t ~qos:1 ~topic:"t" "" = Ok () then incr count done in
  List.iter Fiber.join (List.init 5 (fun _ -> Fiber.spawn publish));
  Printf.printf "%d acknowledged\n" !count;
  exit 0
