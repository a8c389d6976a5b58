(* A write-back cache of flash pages: a hash table over a doubly linked list in order of use. *)

type page = {
  key : int * int;
  data : Bytes.t;
  mutable dirty : bool;
  mutable newer : page option;
  mutable older : page option;
}

type cache = {
  pages : (int * int, page) Hashtbl.t;
  mutable newest : page option;
  mutable oldest : page option;
  mutable misses : int;
  write_back : page -> unit;
}

let capacity = 24
let page_size = 64

let unlink cache page =
  (match page.newer with Some p -> p.older <- page.older | None -> cache.newest <- page.older);
  match page.older with Some p -> p.newer <- page.newer | None -> cache.oldest <- page.newer

let push cache page =
  page.older <- cache.newest;
  page.newer <- None;
  (match cache.newest with Some p -> p.newer <- Some page | None -> cache.oldest <- Some page);
  cache.newest <- Some page

let evict cache page =
  if page.dirty then cache.write_back page;
  unlink cache page;
  Hashtbl.remove cache.pages page.key

let fetch cache ((file, index) as key) =
  let page =
    match Hashtbl.find_opt cache.pages key with
    | Some page -> unlink cache page; page
    | None ->
      cache.misses <- cache.misses + 1;
      if Hashtbl.length cache.pages >= capacity then Option.iter (evict cache) cache.oldest;
      let data = Bytes.make page_size (Char.chr ((file + index) land 0xFF)) in
      let page = { key; data; dirty = false; newer = None; older = None } in
      Hashtbl.replace cache.pages key page;
      page
  in
  push cache page;
  page

let rec write cache file offset text start =
  let count = min (String.length text - start) (page_size - (offset mod page_size)) in
  if count > 0 then begin
    let page = fetch cache (file, offset / page_size) in
    Bytes.blit_string text start page.data (offset mod page_size) count;
    page.dirty <- true;
    write cache file (offset + count) text (start + count)
  end

let () =
  let n = read_int () in
  let sum = ref 0 in
  let note value = sum := ((!sum * 13) + value) land 0xFFFFFF in
  let write_back page = note (Bytes.get_uint16_le page.data 30) in
  let cache = { pages = Hashtbl.create 16; newest = None; oldest = None; misses = 0; write_back } in
  let state = ref 7 in
  for i = 1 to n do
    state := ((!state * 421) + 54773) mod 259200;
    let file = !state mod 3 and offset = !state / 7 mod if i land 7 = 0 then 4096 else 400 in
    if i mod 3 = 0 then write cache file offset "2024-05-01 valve opened, 3.1 bar" 0
    else note (Bytes.get_uint8 (fetch cache (file, offset / page_size)).data (offset mod page_size))
  done;
  Printf.printf "%d %d\n" !sum cache.misses
