(* Schedules periodic tasks, earliest deadline first, on leftist heaps from one functor. *)

module Heap (Element : Set.OrderedType) = struct
  type t = Empty | Node of { rank : int; least : Element.t; left : t; right : t }

  let rank = function Empty -> 0 | Node node -> node.rank

  let node least a b =
    let left, right = if rank a >= rank b then (a, b) else (b, a) in
    Node { rank = rank right + 1; least; left; right }

  let rec merge a b =
    match (a, b) with
    | Empty, heap | heap, Empty -> heap
    | Node x, Node y ->
      if Element.compare x.least y.least <= 0 then node x.least x.left (merge x.right b)
      else node y.least y.left (merge a y.right)

  let add element = merge (node element Empty Empty)
  let pop = function Empty -> None | Node n -> Some (n.least, merge n.left n.right)
end

type task = { id : int; period : int; cost : int; action : int -> unit }
type job = { task : task; deadline : int; remaining : int }

module Releases = Heap (struct
  type t = int * task

  let compare (a, x) (b, y) = if a <> b then Int.compare a b else Int.compare x.id y.id
end)

module Ready = Heap (struct
  type t = job

  let compare a b = compare (a.deadline, a.task.id) (b.deadline, b.task.id)
end)

type state = { releases : Releases.t; ready : Ready.t; idle : int; late : int }

let rec release now state =
  match Releases.pop state.releases with
  | Some ((time, task), rest) when time <= now ->
    let job = { task; deadline = time + task.period; remaining = task.cost } in
    release now
      { state with releases = Releases.add (job.deadline, task) rest; ready = Ready.add job state.ready }
  | Some _ | None -> state

let tick now state =
  let state = release now state in
  match Ready.pop state.ready with
  | None -> { state with idle = state.idle + 1 }
  | Some ({ remaining = 1; task; deadline }, ready) ->
    task.action now;
    { state with ready; late = (state.late + if now >= deadline then 1 else 0) }
  | Some (job, ready) -> { state with ready = Ready.add { job with remaining = job.remaining - 1 } ready }

let () =
  let n = read_int () in
  let trace = ref 0 in
  let task id =
    let action now = trace := ((!trace * 17) + now + id) land 0xFFFFFF in
    { id; period = 20 + (id * 7); cost = 1 + (id mod 5); action }
  in
  let releases = List.fold_left (fun heap t -> Releases.add (0, t) heap) Releases.Empty (List.init 20 task) in
  let rec run now state = if now = n then state else run (now + 1) (tick now state) in
  let final = run 0 { releases; ready = Ready.Empty; idle = 0; late = 0 } in
  Printf.printf "%d %d %d\n" !trace final.idle final.late
