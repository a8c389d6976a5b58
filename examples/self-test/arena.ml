(* The collector, a full arena, and Riot.Memory. *)

open Check
module Memory = Riot.Memory

let rec depth n = if n = 0 then 0 else 1 + depth (n - 1)

let run () =
  check "Gc keeps what is live while garbage comes and goes" (fun () ->
      let table = Array.make 16 ("", 0.) and before = Memory.usage () in
      for n = 0 to 1999 do
        table.(n * 7 mod 16) <- (string_of_int n, float n)
      done;
      Gc.compact ();
      for n = 1984 to 1999 do
        assert (table.(n * 7 mod 16) = (string_of_int n, float n))
      done;
      assert ((Memory.usage ()).full_collections > before.full_collections + 1));
  check "Out_of_memory can be handled, again and again" (fun () ->
      (* The list has a reader, or the compiler could leave it out. *)
      let rec hoard left list =
        if left = 0 then List.exists (String.equal "") list else hoard (left - 1) (String.make 40 'x' :: list)
      in
      let before = (Memory.usage ()).free in
      for _ = 1 to 3 do
        assert (try hoard (opaque before) [] with Out_of_memory -> true)
      done;
      within (before - 200, before + 200) (Memory.usage ()).free);
  check "Stack_overflow can be handled, again and again" (fun () ->
      for _ = 1 to 3 do
        assert (match depth (opaque max_int) with _ -> false | exception Stack_overflow -> true)
      done;
      assert (depth (opaque 100) = 100));
  check "Memory.usage counts a block while it lives" (fun () ->
      let before = (Memory.usage ()).heap in
      let block = Bytes.make (opaque 1000) 'x' in
      let { Memory.heap; stack; free; capacity; peak_heap; _ } = Memory.usage () in
      assert (Bytes.get block (opaque 999) = 'x');
      within (1000, 1100) (heap - before);
      assert (heap + stack + free = capacity && peak_heap >= heap))
