(* RIOT's own driver for the SHT3x, with no C. These made sht3x.ml and sht3x.mli:

     make ocaml-bind HEADER=sht3x.h OCAML_BIND_FLAGS=--no-comments *)

open Sht3x

(* The simulator has no RIOT, so there these run instead. A firmware does not hold them. *)
let () =
  let centidegrees = ref 2125 in
  Stand_in.sht3x_init (fun _ _ -> sht3x_ok);
  Stand_in.sht3x_read (fun _ -> centidegrees := !centidegrees + 25; (sht3x_ok, !centidegrees, 4500))

let sensor = Sht3x_dev_t.create ()
let hundredths n = Printf.sprintf "%s%d.%02d" (if n < 0 then "-" else "") (abs n / 100) (abs n mod 100)

let () =
  let params = sht3x_params () in
  Sht3x_params_t.set_mode params sht3x_single_shot;
  if sht3x_init sensor params <> sht3x_ok then failwith "no sensor answers";
  while true do
    (* A measurement takes milliseconds. On a worker it holds up no handler. *)
    (match Worker.sht3x_read sensor with
     | 0, temperature, humidity -> Printf.printf "%s C, %s %%\n%!" (hundredths temperature) (hundredths humidity)
     | error, _, _ -> Printf.printf "error %d\n%!" error);
    Riot.Timer.sleep_ms 1000
  done
