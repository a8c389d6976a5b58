(* Draws a histogram, a trace and the median of recent readings into a one-bit frame buffer. *)

let width = 64
let height = 32

type shape =
  | Line of (int * int) * (int * int)
  | Box of { left : int; top : int; wide : int; tall : int }
  | Shifted of int * int * shape list

let plot screen x y =
  if x >= 0 && x < width && y >= 0 && y < height then begin
    let index = (y / 8 * width) + x in
    Bytes.set_uint8 screen index (Bytes.get_uint8 screen index lor (1 lsl (y mod 8)))
  end

let line plot (x0, y0) (x1, y1) =
  let dx = abs (x1 - x0) and dy = -abs (y1 - y0) in
  let sx = compare x1 x0 and sy = compare y1 y0 in
  let rec step x y error =
    plot x y;
    if (x, y) <> (x1, y1) then
      let x, after = if 2 * error >= dy then (x + sx, error + dy) else (x, error) in
      if 2 * error <= dx then step x (y + sy) (after + dx) else step x y after
  in
  step x0 y0 (dx + dy)

let rec draw plot = function
  | Line (a, b) -> line plot a b
  | Box { left; top; wide; tall } ->
    for y = top to top + tall - 1 do
      for x = left to left + wide - 1 do plot x y done
    done
  | Shifted (dx, dy, shapes) -> List.iter (draw (fun x y -> plot (x + dx) (y + dy))) shapes

let rec pairs = function a :: (b :: _ as rest) -> (a, b) :: pairs rest | _ -> []

let median readings =
  let sorted = Array.copy readings in
  Array.sort compare sorted;
  sorted.(Array.length sorted / 2)

let scene readings =
  let counts = Array.make 4 0 in
  Array.iter (fun r -> counts.(r / 8) <- counts.(r / 8) + 1) readings;
  let bar i tall = Box { left = i * 4; top = height - tall; wide = 3; tall } in
  let points = Array.to_list readings |> List.mapi (fun i r -> (i * 3, r)) in
  let level = median readings in
  Shifted
    ( 0, 0,
      [ Shifted (48, 0, Array.to_list (Array.mapi bar counts));
        Shifted (1, 0, Line ((0, level), (45, level)) :: List.map (fun (a, b) -> Line (a, b)) (pairs points)) ] )

let () =
  let n = read_int () in
  let screen = Bytes.create (width * height / 8) and readings = Array.make 16 16 and sum = ref 0 in
  for frame = 1 to n do
    Array.blit readings 1 readings 0 15;
    readings.(15) <- max 0 (min 31 (readings.(14) + (frame * frame * 7 mod 13) - 6));
    Bytes.fill screen 0 (Bytes.length screen) '\000';
    draw (plot screen) (scene readings);
    sum := Bytes.fold_left (fun s c -> ((s * 3) + Char.code c) land 0xFFFFFF) !sum screen
  done;
  Printf.printf "%d\n" !sum
