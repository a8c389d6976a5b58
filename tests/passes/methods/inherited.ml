(* Each class gets its own `count`, which knows where `total` lies. No table is searched. *)
let get () = input_byte stdin
class virtual counter = object (self) val mutable total = 0 method virtual step : int method count = total <- total + self#step; total end
class ones = object inherit counter method step = 1 end
class named = object val mutable name = 2 method name = name inherit counter method step = name end
let all = [| (new ones :> counter); (new named :> counter) |]
let () = for n = 1 to get () do print_int all.(n land 1)#count done
