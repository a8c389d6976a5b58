open Check
open Riot

let run () =
  check "Adc: a line has one handle, and there is no line 99" (fun () ->
      assert (refused (fun () -> Adc.open_ 99));
      let line = Adc.with_ 0 (fun line -> assert (busy (fun () -> Adc.open_ 0)); line) in
      assert (closed (fun () -> Adc.read line)));
  check "Adc.read keeps to its resolution" (fun () ->
      Adc.with_ 0 (fun line ->
          within (0, 1023) (Adc.read line);
          for bits = 1 to 10 do within (0, (1 lsl bits) - 1) (Adc.read ~bits line) done;
          assert (refused (fun () -> Adc.read ~bits:0 line))))

let () = part "Adc" run
