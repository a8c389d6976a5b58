//! Programs that are large in one way, at any size. They show how a build's cost grows.

/// A way to be large.
pub struct Shape {
    pub name: &'static str,
    /// The smaller size at which it is measured.
    pub size: usize,
    /// Defines `result`, from `n` and `weigh`.
    body: fn(usize) -> String,
}

impl Shape {
    /// The program of this size. It reads an int from 0 up to the size, and prints one.
    pub fn source(&self, size: usize) -> String {
        format!(
            "let n = read_int ()
let weigh i = let r = ref i in for j = 1 to n land 7 do r := !r + i * j done; if !r < 0 then print_int !r; !r
{}
let () = print_int result
",
            (self.body)(size)
        )
    }
}

/// `line` for each number below `count`.
fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// The sum of `term0`, `term1` and so on.
fn sum(count: usize, term: &str) -> String {
    lines(count, |i| format!("{term}{i} +")) + "0"
}

/// A `match` on `subject` with these patterns.
fn lookup(count: usize, subject: &str, pattern: impl Fn(usize) -> String) -> String {
    let arms = lines(count, |i| {
        format!("| {} -> weigh {}", pattern(i), i * i % 1000)
    });
    format!("let lookup = function\n{arms}| _ -> 0\nlet result = lookup ({subject})")
}

/// A chain of binds in a `monad` that defines `let*`, `step` and `run`, and ends with `last`.
fn binds(count: usize, monad: &str, last: &str) -> String {
    let chain = lines(count, |i| format!("let* x{} = step x{i} in", i + 1));
    format!("{monad}\nlet chain x0 =\n{chain}step ({last})\nlet result = run (chain n)")
}

const OPTION_MONAD: &str = "let ( let* ) = Option.bind
let step x = if x < 0 then None else Some (x + n)
let run = Option.get";

const PROMISE_MONAD: &str = "type 'a t = Ready of 'a | Later of (unit -> 'a t)
let rec ( let* ) m f = match m with Ready x -> f x | Later k -> Later (fun () -> let* x = k () in f x)
let step x = if x land 1 = 0 then Ready (x + 1) else Later (fun () -> Ready (x + n))
let rec run = function Ready x -> x | Later k -> run (k ())";

const fn shape(name: &'static str, size: usize, body: fn(usize) -> String) -> Shape {
    Shape { name, size, body }
}

pub const SHAPES: &[Shape] = &[
    shape("let_rec", 200, |count| {
        let functions = lines(count, |i| {
            let next = (i + 1) % count;
            format!("and f{i} x = if x <= 0 then {i} else 1 + f{next} (x - 1)")
        });
        format!("let rec start x = f0 x\n{functions}let result = start n")
    }),
    shape("top_level_functions", 500, |count| {
        let functions = lines(count, |i| {
            let next = i + 1;
            format!("let f{next} x = if x > {i} then weigh x else 1 + f{i} (x + 1)")
        });
        format!("let f0 x = x\n{functions}let result = f{count} n")
    }),
    shape("top_level_values", 500, |count| {
        let values = lines(count, |i| format!("let x{} = weigh (x{i} land 255)", i + 1));
        format!("let x0 = n\n{values}let result = x{count}")
    }),
    shape("option_binds", 100, |count| {
        binds(count, OPTION_MONAD, &format!("x{count}"))
    }),
    shape("promise_binds", 100, |count| {
        binds(count, PROMISE_MONAD, &format!("x{count}"))
    }),
    // Each closure holds all earlier results, so the bytecode itself grows with the square.
    shape("binds_all_used", 100, |count| {
        binds(
            count,
            OPTION_MONAD,
            &format!("({}) land 255", sum(count, "x")),
        )
    }),
    shape("int_match", 700, |count| {
        lookup(count, "n", |i| i.to_string())
    }),
    shape("sparse_match", 700, |count| {
        lookup(count, "37 * n", |i| (37 * i).to_string())
    }),
    shape("string_match", 300, |count| {
        lookup(count, "string_of_int n", |i| format!("\"{i}\""))
    }),
    shape("constructors", 500, |count| {
        let constructors = lines(count, |i| format!("| C{i}"));
        let all = lines(count, |i| format!("C{i};"));
        let arms = lines(count, |i| format!("| C{i} -> weigh {i}"));
        format!(
            "type t =\n{constructors}| One of int | Two of int * int
let all = [|\n{all}One n; Two (n, 2) |]
let lookup = function\n{arms}| One a -> a | Two (a, b) -> a * b
let result = lookup all.(n) + lookup all.(n + 1)"
        )
    }),
    shape("if_chain", 500, |count| {
        let tests = lines(count, |i| format!("if x = {i} then weigh {i} else"));
        format!("let f x =\n{tests}0\nlet result = 1 + f n")
    }),
    shape("if_sequence", 500, |count| {
        let tests = lines(count, |i| format!("if x > {i} then r := !r + weigh {i};"));
        format!("let f x = let r = ref 0 in\n{tests}!r\nlet result = f n")
    }),
    // Level `n` returns if it is odd. Else it raises, to the handler three levels further out.
    shape("nested_trys", 130, |count| {
        let bodies = lines(count, |i| {
            let next = i + 1;
            format!(
                "(try let x{next} = x{i} +. float (check {i}) in if n = {i} then 7 else weigh {i} +"
            )
        });
        let handlers = lines(count, |i| {
            let level = count - 1 - i;
            format!("with Level l when l = {level} + 3 || {level} = 0 -> truncate x{level})")
        });
        format!(
            "exception Level of int
let check i = if i = n && n mod 2 = 0 then raise (Level i) else i
let f x0 =\n{bodies}truncate x{count}\n{handlers}let result = f 0.5"
        )
    }),
    shape("try_sequence", 300, |count| {
        let steps = lines(count, |i| {
            format!("let x = try check (x + {i}) with Exit -> {i} in")
        });
        format!(
            "let check i = if i mod 7 = 0 then raise Exit else weigh (i land 255)
let f x =\n{steps}x\nlet result = f n"
        )
    }),
    shape("nested_loops", 30, |count| {
        let heads = lines(count, |i| format!("for i{i} = n to n do incr r;"));
        let ends = "done ".repeat(count);
        format!("let result = let r = ref 0 in\n{heads}{ends}; !r")
    }),
    shape("locals", 300, |count| {
        let locals = lines(count, |i| format!("let x{i} = weigh {i} in"));
        format!("let f () =\n{locals}{}\nlet result = f ()", sum(count, "x"))
    }),
    shape("record", 200, |count| {
        let fields = lines(count, |i| format!("mutable a{i} : int;"));
        let values = lines(count, |i| format!("a{i} = weigh {i};"));
        let total = sum(count, "r.a");
        format!(
            "type t = {{\n{fields}}}\nlet r = Sys.opaque_identity {{\n{values}}}\nlet result = {total}"
        )
    }),
    shape("record_copy", 200, |count| {
        let fields = lines(count, |i| format!("a{i} : int;"));
        let values = lines(count, |i| format!("a{i} = n + {i};"));
        let total = sum(count, "r.a");
        format!(
            "type t = {{\n{fields}}}
let rec bump r k = if k = 0 then r else bump {{ r with a0 = r.a1 + k }} (k - 1)
let r = bump {{\n{values}}} n\nlet result = {total}"
        )
    }),
    shape("computed_list", 500, |count| {
        let items = lines(count, |i| format!("n + {i};"));
        format!("let result = List.fold_left ( + ) 0 [\n{items}]")
    }),
    shape("computed_array", 500, |count| {
        let items = lines(count, |i| format!("weigh {i};"));
        format!("let result = Array.fold_left ( + ) 0 [|\n{items}|]")
    }),
    shape("constant_list", 1000, |count| {
        let items = lines(count, |i| format!("({i}, \"s{i}\");"));
        format!(
            "let table = [\n{items}(0, \"\") ]\nlet result = String.length (snd (List.nth table n))"
        )
    }),
];
