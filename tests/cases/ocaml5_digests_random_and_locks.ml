(* Checks BLAKE2, the LXM generator, half floats, and locks in a single domain. *)
let attempt f = try f () with Sys_error m -> print_endline m

let () =
  print_endline (Digest.BLAKE128.(to_hex (channel stdin 300)));
  print_endline (Digest.BLAKE512.(to_hex (substring (String.make 400 'b') 3 257)));
  print_endline (Digest.BLAKE256.(to_hex (string "")));
  Random.init 42;
  let child = Random.split () in
  Printf.printf "%d %Ld %h %d\n" (Random.int 1000) (Random.bits64 ()) (Random.float 1.) (Random.State.bits child);
  let halves = Bigarray.(Array1.of_array float16 c_layout [| 0.1; 65519.; 65520.; 3e-8; -6e-5 |]) in
  for i = 0 to 4 do Printf.printf "%h " halves.{i} done;
  Printf.printf "%d\n" (Hashtbl.hash halves);
  let mutex = Mutex.create () in
  Mutex.protect mutex (fun () -> Printf.printf "%b\n" (Mutex.try_lock mutex); attempt (fun () -> Mutex.lock mutex));
  attempt (fun () -> Mutex.unlock mutex);
  Condition.broadcast (Condition.create ());
  Printf.printf "%b %d\n" (Domain.is_main_domain ()) (String.seeded_hash 3 "abcde");
  print_endline (Digest.to_hex (Digest.string (Marshal.to_string (Array.make 9 0) [])))
