(* Checks Type with a dictionary of values of several types, and Semaphore where it need not wait. *)
type binding = Binding : 'a Type.Id.t * 'a -> binding

let rec find : type a. a Type.Id.t -> binding list -> a option =
 fun key -> function
  | [] -> None
  | Binding (other, value) :: rest -> (
      match Type.Id.provably_equal key other with Some Type.Equal -> Some value | None -> find key rest)

let gain : float Type.Id.t = Type.Id.make ()
let samples : float array Type.Id.t = Type.Id.make ()
let slots = Semaphore.Counting.make 2
let floats = List.map float_of_string (String.split_on_char ' ' (read_line ()))

let () =
  let scale : (float -> float) Type.Id.t = Type.Id.make () and absent : float Type.Id.t = Type.Id.make () in
  let all = [ Binding (samples, Array.of_list floats); Binding (gain, List.nth floats 1) ] in
  let all = Binding (scale, ( *. ) (Option.get (find gain all))) :: all in
  Array.iter (fun x -> Printf.printf "%g " (Option.get (find scale all) x)) (Option.get (find samples all));
  Printf.printf "%b %b\n" (find absent all = None) (Type.Id.uid gain = Type.Id.uid absent)

let () =
  let flag = Semaphore.Binary.make (List.hd floats > 0.) in
  let step x =
    if x < 0. then (Semaphore.Counting.release slots; Semaphore.Binary.release flag);
    let has_slot = Semaphore.Counting.try_acquire slots in
    Printf.printf "%b %b %d\n" has_slot (Semaphore.Binary.try_acquire flag) (Semaphore.Counting.get_value slots)
  in
  List.iter step floats;
  Semaphore.Counting.release slots;
  Semaphore.Counting.acquire slots;
  Printf.printf "%d\n" (Semaphore.Counting.get_value slots)
