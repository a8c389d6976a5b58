(* Lwt runs while utop waits for a phrase. *)
let () =
  let rec turn since =
    Lwt.bind (Lwt_unix.sleep Riot_prompt.interval) (fun () ->
        turn (try Riot_prompt.catch_up ~since with Sys.Break -> since))
  in
  Lwt.async (fun () -> turn (Unix.gettimeofday ()));
  Riot_sim.log true
;;
