(* Classes that share methods but not their places, made both before and after the first input. *)
class virtual shape name =
  object (self)
    val mutable calls = 0
    val cache = ref 0
    method virtual area : int
    method private scale = 1
    method name : string = name
    method calls = calls + !cache
    method measure extra = calls <- calls + 1; incr cache; (self#area * self#scale) + extra
    method later = lazy (calls <- calls + 10; self#area)
  end

class square side = object inherit shape "square" method area = side * side method aaa = side end

class tagged = object val mutable tag = "none" method tag = tag method retag text = tag <- text end

class wide side =
  object (self)
    inherit tagged
    inherit square side as super
    method! private scale = 3
    method! measure extra = self#retag "measured"; super#measure extra + 1
    method grown = {<calls = 100>}
  end

class pair (first : shape) (second : shape) =
  object inherit shape "pair" method area = first#measure 0 + second#measure 1 end

let early = new square 2
let n = read_int ()

class late = object inherit shape "late" val zzz = n method area = zzz end

let wide = new wide n

let report (shape : shape) =
  let partial = shape#measure in
  let first = partial n in
  let second = Lazy.force shape#later in
  Printf.printf "%s %d %d %d\n" shape#name first second shape#calls

let () =
  let known = [ (early :> shape); (wide :> shape); (wide#grown :> shape); Oo.copy (new square n :> shape) ] in
  List.iter (fun shape -> print_int (shape#measure 1); print_char ' ') known;
  List.iter report (new pair (List.hd known) (List.nth known 1) :: new late :: known);
  print_endline wide#tag;
  let only_name (thing : < name : string >) = print_endline thing#name in
  List.iter only_name [ (early :> < name : string >); object method name = string_of_int n end ]
