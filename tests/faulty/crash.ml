(* An exception five calls deep: the third frame has a channel that the calibration table lacks. *)

exception Unknown_channel of int * string

let gains = [ (0, 10); (1, 12); (2, 9) ]

let gain channel =
  match List.assoc_opt channel gains with
  | Some gain -> gain
  | None -> raise (Unknown_channel (channel, "no calibration"))

let scale (channel, raw) = raw * gain channel

let rec total = function
  | [] -> 0
  | sample :: rest ->
      let scaled = scale sample in
      scaled + total rest

let average frame = total frame / List.length frame

let report number frame =
  let average = average frame in
  print_endline ("frame " ^ string_of_int number ^ ": " ^ string_of_int average)

let () =
  for number = 0 to 2 do
    report number [ (number + 1, 300); (0, 200) ]
  done
