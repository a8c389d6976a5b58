(* LEDs and SAUL. No actuator is written, since it might move something. *)

open Check
open Riot

let run () =
  check "Led: each blinks, and there are no others" (fun () ->
      for led = 0 to Led.count () - 1 do
        Led.on led;
        Timer.sleep_ms 100;
        Led.toggle led
      done;
      assert (refused (fun () -> Led.on (Led.count ())) && refused (fun () -> Led.toggle (-1))));
  let devices () = match Saul.all () with [] -> skip "the board has no devices" | all -> all in
  check "Saul finds each device by name and by kind" (fun () ->
      let is_found device =
        Option.map Saul.name (Saul.find_name (Saul.name device)) = Some (Saul.name device)
        && Option.map Saul.kind (Saul.find_kind (Saul.kind device)) = Some (Saul.kind device)
      in
      assert (List.for_all is_found (devices ()));
      assert (Option.is_none (Saul.find_name "no such device")));
  check "Saul.read gives one to three plausible values" (fun () ->
      let read device =
        match Saul.read device with
        | Ok { values; unit = Celsius } -> within (-40, 125) (truncate values.(0))
        | Ok { values; _ } -> within (1, 3) (Array.length values)
        | Error `Unsupported -> ()
        | Error `Failed -> failwith (Saul.name device)
      in
      List.iter read (devices ()));
  check "Saul.write refuses what SAUL cannot carry" (fun () ->
      let write values () = Saul.write (List.hd (devices ())) values in
      assert (refused (write [||]) && refused (write [| nan |]) && refused (write (Array.make 4 0.))))
