(* Runs producers, a shared bus and a consumer as Lwt threads, with failure and cancellation. *)
(* test: library=lwt/lwt.cma *)
open Lwt.Infix

let rec run thread =
  match Lwt.state thread with
  | Return value -> value
  | Fail e -> raise e
  | Sleep when Lwt.paused_count () = 0 -> failwith "deadlock"
  | Sleep -> Lwt.wakeup_paused (); run thread

let () =
  let n = read_int () in
  let samples, push = Lwt_stream.create_bounded 3 in
  let bus = Lwt_mutex.create () and result = Lwt_mvar.create_empty () in
  let rec produce id i =
    if i = n then Lwt.return_unit
    else if id = 2 && i = n / 2 then Lwt.fail_with "sensor 2 stalled"
    else Lwt_mutex.with_lock bus (fun () -> Lwt.pause () >>= fun () -> push#push (id, i * id)) >>= fun () -> produce id (i + 1)
  in
  let guarded id = Lwt.catch (fun () -> produce id 0) (fun e -> Lwt.return (print_endline (Printexc.to_string e))) in
  Lwt.async (fun () ->
      Lwt_stream.filter (fun (_, v) -> v mod 5 <> 0) samples
      |> fun kept -> Lwt_stream.fold_s (fun (id, v) sum -> Lwt.pause () >|= fun () -> ((sum * 7) + id + v) land 0xfffff) kept 0
      >>= Lwt_mvar.put result);
  let timeout, _ = Lwt.task () in
  Lwt.on_cancel timeout (fun () -> print_endline "timeout cancelled");
  let work = Lwt.finalize (fun () -> Lwt_list.iter_p guarded [ 1; 2; 3 ]) (fun () -> Lwt.return push#close) in
  Printf.printf "checksum %d\n" (run (Lwt.pick [ timeout; (work >>= fun () -> Lwt_mvar.take result) ]))
