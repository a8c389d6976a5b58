
(* On the host, an exception of a handler or a fiber goes to whoever waits, and so fails the test. *)
let () =
  let leave () =
    current := top_level;
    Task.unschedule top_level
  in
  Riot_host.on_uncaught :=
    fun () ->
      leave ();
      on_exception := fun e -> leave (); raise e
