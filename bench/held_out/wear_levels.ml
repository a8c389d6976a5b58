(* Keeps settings as a log in pages of flash, and recycles the page with the least that is current. *)

module Index = Map.Make (Int)

type page = { cells : Bytes.t; mutable used : int; mutable current : int; mutable erased : int }
type place = { page : page; offset : int }

let pages = Array.init 6 (fun _ -> { cells = Bytes.make 256 '\xff'; used = 0; current = 0; erased = 0 })
let index = ref Index.empty
let size { page; offset } = 3 + Bytes.get_uint8 page.cells (offset + 1)

let check text =
  let sum = ref 0 in
  String.iter (fun c -> sum := ((!sum lsl 1) + (!sum lsr 7) + Char.code c) land 0xFF) text;
  !sum

let read ({ page; offset } as place) =
  let text = Bytes.sub_string page.cells (offset + 3) (size place - 3) in
  if check text <> Bytes.get_uint8 page.cells (offset + 2) then failwith "damaged";
  text

let append page key text =
  let place = { page; offset = page.used } in
  Bytes.set_uint8 page.cells page.used key;
  Bytes.set_uint8 page.cells (page.used + 1) (String.length text);
  Bytes.set_uint8 page.cells (page.used + 2) (check text);
  Bytes.blit_string text 0 page.cells (page.used + 3) (String.length text);
  page.used <- page.used + size place;
  page.current <- page.current + size place;
  index := Index.add key place !index

let recycle () =
  let cost page = page.current + (4 * page.erased) in
  let page = Array.fold_left (fun a b -> if cost b < cost a then b else a) pages.(0) pages in
  let keep key place kept = if place.page == page then (key, read place) :: kept else kept in
  let kept = Index.fold keep !index [] in
  Bytes.fill page.cells 0 256 '\xff';
  page.used <- 0;
  page.current <- 0;
  page.erased <- page.erased + 1;
  List.iter (fun (key, text) -> append page key text) kept

let rec write key text =
  match Array.find_opt (fun page -> page.used + 3 + String.length text <= 256) pages with
  | None -> recycle (); write key text
  | Some page ->
    Option.iter (fun old -> old.page.current <- old.page.current - size old) (Index.find_opt key !index);
    append page key text

let () =
  let n = read_int () in
  let sum = ref 0 in
  for i = 1 to n do
    write (i * i mod 41) (String.init (4 + (i mod 13)) (fun k -> Char.chr ((i + k) land 0x7F)));
    match Index.find (i mod 41) !index with
    | place -> sum := !sum + Char.code (read place).[2]
    | exception Not_found -> ()
  done;
  Printf.printf "%d %d\n" !sum (Array.fold_left (fun most page -> max most page.erased) 0 pages)
