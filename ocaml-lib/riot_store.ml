module Text = Riot_text

(* Each of these begins a file, and ends with the version of its format. *)
let setting_mark = "ORS\001"
let queue_mark = "ORQ\001"

let check name =
  let allowed = function 'a' .. 'z' | '0' .. '9' | '-' | '_' -> true | _ -> false in
  let length = String.length name in
  if length < 1 || length > 20 || not (Text.for_all allowed name) then
    invalid_arg "Store: a name has 1 to 20 small letters, digits, - and _"

let damaged path = failwith ("Store: " ^ path ^ " is damaged, or of another format")

let reading path f =
  Riot_handle.protect ~finally:close_in_noerr (open_in_bin path) (fun channel ->
      try f channel with End_of_file -> damaged path)

let writing channel text =
  Riot_handle.protect ~finally:close_out_noerr channel (fun channel ->
      output_string channel text;
      close_out channel)

let load mark path =
  if not (Sys.file_exists path) then None
  else
    reading path (fun channel ->
        if really_input_string channel 4 <> mark then damaged path;
        Some (really_input_string channel (in_channel_length channel - 4)))

let delete path = if Sys.file_exists path then Sys.remove path
let draft path = path ^ ".new"

(* The rename is the one step that a power cut cannot divide. What else the change must write comes
   after the draft, so that it cannot take the room that the next draft needs. *)
let save mark path text ~write_rest =
  let draft = draft path in
  (try
     writing (open_out_bin draft) (mark ^ text);
     write_rest ()
   with e -> delete draft; raise e);
  Sys.rename draft path

let setting name = check name; name ^ ".set"
let get name = load setting_mark (setting name)
let set name text = save setting_mark (setting name) text ~write_rest:ignore
let remove name = delete (draft (setting name)); delete (setting name)

(* A queue is a stream of items, each its length in two bytes and then its text.

   The older items lie between two positions of the stream, which is cut into files of one page.
   The newer ones are part of the state, a file so small that littlefs keeps it in its folder's
   log and need not erase a page to change it. Only saving the state changes the queue: what was
   written beyond [tail] before a power cut is overwritten later. *)
module Queue = struct
  type state = { head : int; tail : int; length : int; pushed : int; recent : string }
  type t = { name : string; capacity : int; mutable state : state; mutable is_open : bool }

  let page = 4096
  let longest_item = 2048
  let most_recent = 224
  let wrap position = position land 0xfff_ffff
  let state_path name = name ^ ".queue"
  let page_path t position = t.name ^ "." ^ string_of_int (wrap position / page)

  let encode state =
    let numbers = [| state.head; state.tail; state.length; state.pushed |] in
    String.init 16 (fun i -> Char.unsafe_chr ((numbers.(i / 4) lsr (8 * (i land 3))) land 0xff))
    ^ state.recent

  let decode path text =
    if String.length text < 16 then damaged path;
    let number at = Text.get_uint16_le text at lor (Text.get_uint16_le text (at + 2) lsl 16) in
    let recent = String.sub text 16 (String.length text - 16) in
    let state = { head = number 0; tail = number 4; length = number 8; pushed = number 12; recent } in
    if wrap (state.head lor state.tail) <> state.head lor state.tail || state.length < 0
       || (state.length = 0) <> (state.head = state.tail && recent = "")
    then damaged path;
    state

  let live t = if t.is_open then t.state else raise (Riot_handle.Closed "Store.Queue")

  let commit t ~write_rest state =
    save queue_mark (state_path t.name) (encode state) ~write_rest;
    t.state <- state

  (* It is deleted after the state has left it, so a power cut may leave one behind. *)
  let delete_passed_page t = delete (page_path t (t.state.head - page))
  let opened = ref []

  let open_ ?(capacity = 8192) name =
    check name;
    if capacity < 1 || capacity > 100_000_000 then
      invalid_arg "Store.Queue.open_: the capacity is 1 to 100,000,000";
    let others = List.filter (fun other -> other.is_open) !opened in
    if List.exists (fun other -> other.name = name) others then
      raise (Riot_handle.Busy "Store.Queue.open_: it is open already");
    let state =
      match load queue_mark (state_path name) with
      | Some text -> decode (state_path name) text
      | None -> { head = 0; tail = 0; length = 0; pushed = 0; recent = "" }
    in
    let t = { name; capacity; state; is_open = true } in
    delete_passed_page t;
    opened := t :: others;
    t

  let close t = t.is_open <- false
  let length t = (live t).length
  let pushed t = (live t).pushed

  let in_page position length =
    let room = page - (position land (page - 1)) in
    if length < room then length else room

  let rec write t position text =
    let length = String.length text in
    let part = in_page position length in
    let channel = open_out_gen [ Open_wronly; Open_creat; Open_binary ] 0o666 (page_path t position) in
    (try seek_out channel (position land (page - 1)) with e -> close_out_noerr channel; raise e);
    writing channel (String.sub text 0 part);
    if part < length then write t (position + part) (String.sub text part (length - part))

  let rec read t position length =
    let part = in_page position length in
    if length = 0 then ""
    else
      reading (page_path t position) (fun channel ->
          seek_in channel (position land (page - 1));
          really_input_string channel part)
      ^ read t (position + part) (length - part)

  let push t item =
    let state = live t and size = String.length item in
    if size > longest_item then invalid_arg "Store.Queue.push: an item has at most 2,048 bytes";
    let recent = state.recent ^ String.init 2 (fun i -> Char.unsafe_chr ((size lsr (8 * i)) land 0xff)) ^ item in
    let waiting = String.length recent in
    if wrap (state.tail - state.head) + waiting > t.capacity then Error `Full
    else begin
      let spills = waiting > most_recent in
      commit t
        ~write_rest:(fun () -> if spills then write t state.tail recent)
        { state with
          tail = (if spills then wrap (state.tail + waiting) else state.tail);
          recent = (if spills then "" else recent);
          length = state.length + 1;
          pushed = (state.pushed + 1) land 0x3fff_ffff };
      Ok ()
    end

  (* So many bytes of the oldest item, which lies wholly in the pages or wholly in the state. *)
  let oldest t ~skip length =
    let { head; tail; recent; _ } = t.state in
    let held = if head = tail then String.length recent else wrap (tail - head) in
    if length > longest_item || skip + length > held then damaged (state_path t.name);
    if head = tail then String.sub recent skip length else read t (head + skip) length

  let oldest_size t = Text.get_uint16_le (oldest t ~skip:0 2) 0
  let peek t = if length t = 0 then None else Some (oldest t ~skip:2 (oldest_size t))

  let drop t =
    match peek t with
    | None -> ()
    | Some item ->
      let { head; tail; recent; length; _ } as state = t.state and size = String.length item + 2 in
      let length = length - 1 in
      commit t ~write_rest:ignore
        (if head = tail then { state with length; recent = String.sub recent size (String.length recent - size) }
         else { state with length; head = wrap (head + size) });
      if t.state.head / page <> head / page then delete_passed_page t
end
