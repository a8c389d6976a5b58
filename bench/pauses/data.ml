(* Data of many shapes, kept at a steady size. *)

open Steps
module Node_map = Map.Make (Int)

type reading = { node : int; time : int; value : float; label : string }

let reading node time = { node; time; value = float time; label = "node-" ^ string_of_int node }
let digest r = r.node + r.time + truncate r.value + String.length r.label

(* Fills [size] places in turn, and then replaces random ones. *)
let churn size steps ~get ~set =
  repeat (size + steps) (fun time ->
      let node = if time < size then time else random size in
      let old = if time < size then 0 else get node in
      set node time;
      old)

let map size steps =
  let readings = ref Node_map.empty in
  churn size steps
    ~get:(fun node -> digest (Node_map.find node !readings))
    ~set:(fun node time -> readings := Node_map.add node (reading node time) !readings)

(* Made large enough at once, since a resize would be a long step. *)
let hashtbl size steps =
  let readings = Hashtbl.create size in
  churn size steps
    ~get:(fun node -> digest (Hashtbl.find readings node))
    ~set:(fun node time -> Hashtbl.replace readings node (reading node time))

let pointers size steps =
  let cells = Array.make size (0, 0) in
  churn size steps ~get:(fun at -> snd cells.(at)) ~set:(fun at time -> cells.(at) <- (at, time))

(* Most are short, and one in 16 has up to 512 bytes. *)
let strings size steps =
  let texts = Array.make size "" in
  let length () = random (if random 16 = 0 then 512 else 96) in
  churn size steps
    ~get:(fun at -> String.length texts.(at))
    ~set:(fun at _ -> texts.(at) <- String.make (length ()) 'x')

let closures size steps =
  let handlers = Array.make size (fun () -> 0) in
  churn size steps
    ~get:(fun at -> handlers.(at) ())
    ~set:(fun at time ->
      let calls = ref time in
      handlers.(at) <- (fun () -> incr calls; !calls + at))

(* Rows of floats, of which a step replaces one. *)
let matrix size steps =
  let rows = Array.make size [||] in
  churn size steps
    ~get:(fun at -> truncate rows.(at).(random 32))
    ~set:(fun at time -> rows.(at) <- Array.make 32 (float time))

let through_queue make read size steps =
  let waiting = Queue.create () in
  repeat (size + steps) (fun time ->
      Queue.add (make time) waiting;
      if time < size then 0 else read (Queue.take waiting))

let queue size = through_queue (fun time -> reading (random size) time) digest size

let packets =
  through_queue
    (fun _ -> Bytes.make 100 (Char.chr (random 256)))
    (fun packet -> Bytes.get_uint8 packet (random 100))

(* One long list, which is dropped whole when it is full. *)
let log size steps =
  let entries = ref [] in
  repeat (size + steps) (fun time ->
      if time mod size = 0 then entries := [];
      entries := reading time time :: !entries;
      digest (List.hd !entries))

type link = { mutable before : link; mutable after : link; key : int }

(* A doubly linked ring in which cells change places, so that pointers lead in all directions. *)
let ring size steps =
  let rec head = { before = head; after = head; key = 0 } in
  let cells = Array.make size head in
  let insert at key =
    let before = cells.(random size) in
    let cell = { before; after = before.after; key } in
    before.after.before <- cell;
    before.after <- cell;
    cells.(at) <- cell
  in
  let remove at =
    let cell = cells.(at) in
    cell.before.after <- cell.after;
    cell.after.before <- cell.before;
    cells.(at) <- head;
    cell.after.key
  in
  churn size steps ~get:remove ~set:insert

type tree = Leaf | Node of { mutable left : tree; mutable right : tree }

(* A binary tree that grows in random places, and in which a step later replaces a twig. *)
let tree size steps =
  let twig () = Node { left = Node { left = Leaf; right = Leaf }; right = Leaf } in
  let rec visit grows depth = function
    | Leaf -> depth
    | Node node ->
        let is_left = random 64 < 32 in
        let child = if is_left then node.left else node.right in
        let ends =
          match child with
          | Leaf -> grows
          | Node { left = Node { left = Leaf; right = Leaf }; right = Leaf } -> not grows
          | Node _ -> false
        in
        if not ends then visit grows (depth + 1) child
        else begin
          if is_left then node.left <- twig () else node.right <- twig ();
          depth
        end
  in
  let root = twig () in
  repeat (size + steps) (fun time -> visit (time < size) 0 root)

(* Each frame holds a block. The program goes down, works there, and comes back, twice over. *)
let stack size steps =
  let rec descend depth =
    if depth = size then (repeat (steps / 2) Fun.id; 0)
    else begin
      let held = Sys.opaque_identity (depth, random 100) in
      finish depth 0;
      let below = descend (depth + 1) in
      finish depth below;
      snd held
    end
  in
  for _ = 1 to 2 do
    finish 0 (descend 0)
  done

(* These two make no other garbage, so all that they allocate survives. *)

let samples size steps =
  let waiting = Queue.create () in
  for time = 0 to size + steps do
    Queue.add time waiting;
    report (if time < size then 0 else Queue.take waiting)
  done

let options size steps =
  let slots = Array.make size None in
  for time = 0 to size + steps do
    let old = Option.value slots.(time mod size) ~default:0 in
    slots.(time mod size) <- Some time;
    report old
  done

let () =
  run
    [
      ("map", 72, map);
      ("hashtbl", 69, hashtbl);
      ("queue", 60, queue);
      ("packets", 120, packets);
      ("pointers", 16, pointers);
      ("strings", 78, strings);
      ("closures", 28, closures);
      ("matrix", 264, matrix);
      ("log", 60, log);
      ("ring", 20, ring);
      ("tree", 24, tree);
      ("stack", 24, stack);
      ("samples", 12, samples);
      ("options", 12, options);
    ]
