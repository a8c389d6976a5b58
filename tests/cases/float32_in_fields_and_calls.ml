(* Singles leave their boxes in some blocks and calls, and must keep them in others. Some of these
   bits look like addresses in the heap. *)

module F = Riot.Float32

let show name numbers =
  print_string name;
  List.iter (fun x -> Printf.printf " %08lx" (F.to_bits x)) numbers;
  print_newline ()

type point = { x : F.t; y : F.t; unread : string }
type mixed = { name : string; mutable low : F.t; mutable seen : int list; mutable high : F.t; gain : F.t }
type shape = Dot | Circle of F.t | Box of F.t * F.t | Label of string * F.t | Ring of { mutable r : F.t; n : int }
type compared = { mutable a : F.t; mutable b : F.t }
type ring = { mutable level : F.t; next : ring }
type _ tagged = Single : F.t -> F.t tagged | Word : int32 -> int32 tagged

exception Clipped of F.t * string * F.t

(* These are made at build time. *)
let table = F.Array.init 6 (fun i -> F.sqrt (F.of_int i))
let total = ref F.pi
let early = { name = "early"; low = F.one; seen = []; high = F.minus_one; gain = F.of_float 0.3 }
let corners = List.init 3 (fun i -> { x = F.of_int i; y = F.Array.get table i; unread = "" })
let n = read_int ()
let number i = F.O.(F.of_int (i * n) /. F.of_int 7)

let rec far k p =
  if k = 0 then p else let q = far (k - 1) p in F.O.{ x = q.x +. q.y; y = q.x *. number k; unread = string_of_int k }

let rec observe m k x =
  if k > 0 then begin
    let x = F.mul x m.gain in
    m.low <- F.min m.low x;
    observe m (k - 1) x;
    m.seen <- k :: m.seen;
    m.high <- F.max m.high x
  end

let rec area = function
  | [] -> F.zero
  | Dot :: rest -> area rest
  | Circle r :: rest -> F.O.((F.pi *. r *. r) +. area rest)
  | Box (w, h) :: rest -> F.O.((w *. h) +. area rest)
  | Label (text, size) :: rest -> F.O.((F.of_int (String.length text) *. size) +. area rest)
  | Ring ring :: rest ->
      ring.r <- F.add ring.r (F.of_int ring.n);
      F.add (area rest) ring.r

let rec even k x = if k = 0 then x else odd (k - 1) (F.add x F.one)
and odd k x = if k = 0 then F.neg x else even (k - 1) (F.mul x (F.of_float 0.75))

let rec many k a b c d e f g =
  if k = 0 then F.O.(a -. b +. c -. d +. e -. f +. g)
  else F.add (many (k - 1) b c d e f g (F.mul a b)) (F.of_int (List.length (List.init k Fun.id)))

let rec clip k x =
  if F.O.(x > F.of_int 50) then raise (Clipped (x, "at", F.of_int k))
  else if k = 0 then x
  else try F.sub (clip (k - 1) (F.add x x)) x with Clipped (y, _, at) when k mod 3 = 0 -> F.add y at

let rec through k f x = if k = 0 then f x else if k = 5 then F.abs x else through (k - 1) f (F.neg x)
let rec same k x = if k = 0 then x else Sys.opaque_identity () |> fun () -> let y = same (k - 1) x in ignore (F.to_int y); y
let rec content : type a. int -> a tagged -> a = fun k t ->
  if k > 0 then content (k - 1) t else match t with Single x -> x | Word w -> w

let smoother gain =
  let level = ref F.zero in
  fun x ->
    level := F.O.(!level +. (gain *. (x -. !level)));
    !level

let () =
  let points = List.map (far n) corners in
  show "points" (List.concat_map (fun p -> [ p.x; p.y ]) (corners @ points));
  let late = List.init n (fun i -> { early with name = string_of_int i; gain = number i }) in
  List.iter (fun m -> observe m n (number 3)) (early :: late);
  List.iter (fun m -> show (m.name ^ "/" ^ string_of_int (List.length m.seen)) [ m.low; m.high; m.gain ]) (early :: late);
  let shapes =
    List.init (2 * n) (fun i ->
        match i mod 5 with
        | 0 -> Circle (number i) | 1 -> Box (number i, F.pi) | 2 -> Label (string_of_int i, number i)
        | 3 -> Ring { r = number i; n = i } | _ -> Dot)
  in
  let first = area shapes in
  show "shapes" [ first; area shapes ];
  show "calls" [ even n F.pi; F.abs (odd 10_000 (number 1)); many n F.one F.pi (number 1) (number 2) F.one F.one (number 3) ];
  show "raises" (List.init 8 (fun k -> try clip k (number 9) with Clipped (x, _, at) -> F.div x at));
  show "closures" (List.init 7 (fun k -> F.add F.one (through k F.sqrt (number k))));
  let filters = Array.init n (fun i -> smoother (number i)) in
  for i = 1 to 20 do Array.iter (fun f -> total := F.add !total (f (number i))) filters done;
  show "captures" [ !total ];
  show "existential" [ content n (Single (number 2)); F.of_bits (content n (Word (Int32.of_int n))) ];
  let boxed = number 5 in
  Printf.printf "identity %b\n" (same n boxed == boxed);
  let pairs = List.init n (fun i -> { a = number (i mod 2); b = F.zero }) in
  List.iteri (fun i p -> p.b <- F.sub p.a (number i)) pairs;
  show "sorted" (List.concat_map (fun p -> [ p.a; p.b ]) (List.sort compare pairs));
  let rec one = { level = number 1; next = two } and two = { level = number 2; next = one } in
  let at = ref one in
  for _ = 1 to n do !at.level <- F.add !at.level !at.next.level; at := !at.next done;
  show "cycle" [ one.level; two.level ];
  let addresses =
    List.concat_map
      (fun base -> List.init 12 (fun i -> (ref (F.of_bits (Int32.add base (Int32.of_int (4 * n * i * i * i)))), string_of_int i)))
      [ 0x10000l; 0x20001000l; 0x21001000l; 0x81001000l ]
  in
  Gc.compact ();
  show "addresses" (List.map (fun (r, _) -> !r) addresses)
