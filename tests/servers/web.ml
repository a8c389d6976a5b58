(* Against lighttpd. The test's update prints a line, and ends. *)
open Riot
open Setup

let report what = function
  | Ok { Http.status; body; headers } ->
    Printf.printf "%s: %d, %s%s\n" what status
      (if status <> 200 then "-" else if String.length body > 40 then Digest.to_hex (Digest.string body) else String.escaped body)
      (if List.mem_assoc "transfer-encoding" headers && what = "chunked" then ", in chunks" else "")
  | Error error -> Printf.printf "%s: %s\n" what (Http.string_of_error error)

let visit ?tls site =
  print_endline (String.sub site 0 5);
  let long = file "long.txt" in
  report "get" (Http.get ?tls (site ^ "/" ^ Http.escape "a b&é.txt"));
  report "missing" (Http.get ?tls (site ^ "/none"));
  report "long" (Http.get ?tls (site ^ "/long.txt"));
  report "chunked" (Http.get ?tls ~headers:[ ("X-Name", "node") ] (site ^ "/slow.sh"));
  let is_echoed = function Ok { Http.body; _ } -> body = long | Error _ -> false in
  Printf.printf "post: %b\n" (is_echoed (Http.post ?tls ~max_body:100_000 (site ^ "/echo.sh") long));
  let pieces = Queue.of_seq (List.to_seq [ "one"; ""; "\r\n0\r\n\r\n"; "two" ]) in
  report "pieces" (Http.post_pieces ?tls (site ^ "/echo.sh") (fun () -> Queue.take_opt pieces));
  let all = Buffer.create 16 in
  let fetch path = Http.fetch ?tls (site ^ path) (fun piece -> Ok (Buffer.add_string all piece)) in
  show "fetch" Http.string_of_error (fetch "/long.txt");
  show "fetch" Http.string_of_error (fetch "/none");
  Printf.printf "whole: %b\n" (Buffer.contents all = long)

let () =
  let secure = "https://localhost:" ^ file "https.port" and tls = Tls.trust (file "ca.pem") in
  visit ("http://[::1]:" ^ file "http.port");
  visit ~tls secure;
  let update = Update.start () in
  match Result.bind (Http.fetch ~tls (secure ^ "/next.update") (Update.write update)) (fun () -> Update.finish update) with
  | Ok () -> Board.reboot ()
  | Error (#Update.error as error) -> print_endline (Update.string_of_error error)
  | Error (#Http.error as error) -> print_endline (Http.string_of_error error)
