//! Functions like those of firmware, for the passes that remove checks and move code: loops over
//! arrays with indices near their ends, local exceptions, matches on what a loop does not change,
//! and recursions that pass tuples, records and boxed numbers.
//!
//! They have types of their own and end the program. Each is called with ints at the edges of the range.

mod expressions;
mod statements;

use fastrand::Rng;

use super::joined;
use super::reduce::optional;

const PRELUDE: &str = "exception Spent\nexception Found of int\n\
    let edges = [| 0; 1; -1; 2; 3; 4; 5; 8; -4; 255; max_int; max_int - 1; min_int; min_int + 1; !sum |]\n\
    let edge i = edges.(i mod Array.length edges)\n";

#[derive(Clone, PartialEq)]
enum Kind {
    Int,
    Float,
    Single,
    Int64,
    Ints,
    Floats,
    Bytes,
    Closure,
    Tuple(Vec<Kind>),
    /// Its number and its fields, the first of which is mutable.
    Record(usize, Vec<Kind>),
    /// Its number and the argument of each constructor.
    Variant(usize, Vec<Kind>),
}

impl Kind {
    fn name(&self) -> String {
        match self {
            Self::Int => "int".into(),
            Self::Float => "float".into(),
            Self::Single => "F.t".into(),
            Self::Int64 => "int64".into(),
            Self::Ints => "int array".into(),
            Self::Floats => "float array".into(),
            Self::Bytes => "bytes".into(),
            Self::Closure => "(int -> int)".into(),
            Self::Tuple(parts) => format!("({})", joined(parts, " * ", Self::name)),
            Self::Record(number, _) | Self::Variant(number, _) => format!("kind{number}"),
        }
    }
}

struct Kernels<'a> {
    rng: &'a mut Rng,
    kinds: Vec<Kind>,
    /// The name, the second argument and the result of each recursion. The first argument counts down.
    recursions: Vec<(String, Kind, Kind)>,
    scope: Vec<(String, Kind)>,
    names: usize,
}

pub(super) fn kernels(rng: &mut Rng) -> String {
    use Kind::*;
    let mut text = String::from(PRELUDE);
    let mut kinds = vec![Int, Int, Float, Int64, Ints, Floats, Bytes, Closure];
    if rng.bool() {
        text += "module F = Riot.Float32\n";
        kinds.extend([Single, Single, Single]);
    }
    let mut kernels = Kernels {
        rng,
        kinds,
        recursions: Vec::new(),
        scope: Vec::new(),
        names: 0,
    };
    text.extend((0..6).map(|number| kernels.declaration(number)));
    text.extend((0..2).map(|_| optional(&kernels.recursion())));
    text.extend((0..4).map(|_| optional(&kernels.kernel())));
    text
}

/// `text` of each item and its index.
fn numbered(
    items: &[Kind],
    separator: &str,
    mut text: impl FnMut(usize, &Kind) -> String,
) -> String {
    let items: Vec<_> = items.iter().enumerate().collect();
    joined(&items, separator, |&(index, kind)| text(index, kind))
}

impl Kernels<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// The later ones, which have parts, are the likelier.
    fn any_kind(&mut self) -> Kind {
        let count = self.kinds.len();
        self.kinds[self.rng.usize(..count).max(self.rng.usize(..count))].clone()
    }

    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("k{}", self.names)
    }

    /// What `write` gives with `name` in scope.
    fn with(&mut self, name: &str, kind: &Kind, write: impl FnOnce(&mut Self) -> String) -> String {
        self.scope.push((name.into(), kind.clone()));
        let text = write(self);
        self.scope.pop();
        text
    }

    /// One of the last few variables of a kind.
    fn variable(&mut self, kind: &Kind) -> Option<String> {
        let fitting = self.scope.iter().rev().filter(|(_, own)| own == kind);
        let names: Vec<_> = fitting.take(3).map(|(name, _)| name.clone()).collect();
        self.rng.choice(names)
    }

    fn declaration(&mut self, number: usize) -> String {
        let parts: Vec<_> = (0..self.rng.u8(2..=3)).map(|_| self.any_kind()).collect();
        let (definition, kind) = match number % 3 {
            0 => (Kind::Tuple(parts.clone()).name(), Kind::Tuple(parts)),
            1 => {
                let field = |index, kind: &Kind| format!("r{number}_{index} : {}", kind.name());
                let fields = numbered(&parts, "; ", field);
                (
                    format!("{{ mutable {fields} }}"),
                    Kind::Record(number, parts),
                )
            }
            _ => {
                let case = |index, kind: &Kind| format!("V{number}_{index} of {}", kind.name());
                (numbered(&parts, " | ", case), Kind::Variant(number, parts))
            }
        };
        self.kinds.push(kind);
        format!("type kind{number} = {definition}\n")
    }

    fn recursion(&mut self) -> String {
        let (name, argument, result) = (self.fresh(), self.any_kind(), self.any_kind());
        self.scope = vec![("n".into(), Kind::Int), ("p".into(), argument.clone())];
        let call =
            |this: &mut Self, step| format!("{name} (n - {step}) {}", this.value(&argument, 1));
        let (first, second) = (call(self, 1), call(self, 2));
        let (base, test) = (self.value(&result, 1), self.condition(0));
        let other = self.value(&result, 1);
        self.scope.push(("u".into(), result.clone()));
        let step = match self.rng.u8(..4) {
            0 => first,
            1 => format!(
                "let u = {first} in note {}; {second}",
                self.digest("u", &result, 1)
            ),
            _ => {
                let joint = self.with("v", &result, |this| this.value(&result, 2));
                format!("let u = {first} in let v = {second} in {joint}")
            }
        };
        let text = format!(
            "let rec {name} n (p : {}) : {} = if n <= 0 then {base} else if {test} then {other} else {step}\n",
            argument.name(),
            result.name()
        );
        self.recursions.push((name, argument, result));
        text
    }

    fn kernel(&mut self) -> String {
        let name = self.fresh();
        self.scope = vec![("x".into(), Kind::Int), ("y".into(), Kind::Int)];
        let mut arguments = String::new();
        let mut parameters = String::new();
        let kinds = [Kind::Ints, Kind::Bytes, self.any_kind(), self.any_kind()];
        let values = kinds.each_ref().map(|kind| self.value(kind, 1));
        for (kind, value) in kinds.into_iter().zip(values) {
            let parameter = self.fresh();
            parameters += &format!(" ({parameter} : {})", kind.name());
            arguments += &format!(" {value}");
            self.scope.push((parameter, kind));
        }
        let body = self.statements(3);
        let others = self.pick(&[
            "Invalid_argument _ -> decr acc",
            "Found n -> acc := !acc + n | Exit | Invalid_argument _ -> decr acc",
            "e when is_ordinary e -> decr acc",
        ]);
        // A function in an array is neither inlined nor given its arguments in parts.
        let callee = match self.rng.u8(..3) > 0 {
            true => format!("[| {name}; (fun _ -> raise Exit) |].(i / 99)"),
            false => name.clone(),
        };
        format!(
            "let {name} x y{parameters} = let acc = ref 0 and fuel = ref 40 in \
             (try {body} with Spent -> incr acc | {others}); !acc\n\
             let () = for i = 0 to 59 do let x = edge i and y = edge (i * 7 + i / 15) in \
             note (try {callee} x y{arguments} with e when is_ordinary e -> 9) done; say !sum\n"
        )
    }
}
