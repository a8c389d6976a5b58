(* What needs no operating system in Unix works, its printer of exceptions included. *)
(* test: library=unix.cma *)
let () =
  let call = read_line () in
  Printf.printf "%b %b\n" (Unix.inet_addr_any = Unix.inet_addr_loopback) (Unix.is_inet6_addr Unix.inet6_addr_loopback);
  List.iter (fun address -> Printf.printf "%d " (Hashtbl.hash address))
    Unix.[ inet_addr_any; inet_addr_loopback; inet6_addr_any; inet6_addr_loopback ];
  print_newline ();
  raise (Unix.Unix_error (Unix.EAGAIN, call, ""))
