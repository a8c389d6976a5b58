module Minutes = Map.Make (Int)

(* Never empty. *)
type t = float Minutes.t

let capacity = 8
let default = Minutes.of_seq (List.to_seq [ (6 * 60, 20.5); (22 * 60, 16.) ])

let add minute celsius schedule =
  let schedule = Minutes.add minute celsius schedule in
  if Minutes.cardinal schedule > capacity then Error "the schedule is full" else Ok schedule

let remove minute schedule =
  if not (Minutes.mem minute schedule) then Error "the schedule has no such time"
  else if Minutes.cardinal schedule = 1 then Error "the schedule needs one entry"
  else Ok (Minutes.remove minute schedule)

let target schedule ~minute =
  match Minutes.find_last_opt (fun start -> start <= minute) schedule with
  | Some (_, celsius) -> celsius
  | None -> snd (Minutes.max_binding schedule)

let to_string schedule =
  Minutes.bindings schedule
  |> List.map (fun (minute, celsius) ->
         Printf.sprintf "%s %.1f °C" (Daytime.string_of_minute minute) celsius)
  |> String.concat ", "
