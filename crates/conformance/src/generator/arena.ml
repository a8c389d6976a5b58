external create : int -> bytes = "caml_create_bytes"
let filled n = let b = create n in fill_bytes b 0 n (!sum land 255); b
let weigh b = note (byte b (!sum land 3))
let heavy () = filled (145_000 + !sum land 7)
type stream = Cons of bytes * stream lazy_t
let rec stream () = Cons (filled 1000, lazy (stream ()))
let rec walk n (Cons (b, rest)) = weigh b; if n > 0 then walk (n - 1) (Lazy.force rest)
type chain = { load : bytes; mutable next : chain option }
let chain () = { load = filled 1000; next = None }
let rec extend n c = weigh c.load; match c.next with Some c -> extend (n - 1) c | None -> if n > 0 then (c.next <- Some (chain ()); extend n c)
let ballast : bytes list ref = ref []
let spare = ref (bytes "")
