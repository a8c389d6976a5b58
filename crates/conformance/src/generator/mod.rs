//! Random well-typed programs, aimed at the optimiser.
//!
//! A program depends on its seed alone, and its output on nothing that OCaml leaves open: no NaN's
//! sign, no address, no identity of an immutable value. It terminates, because recursion counts
//! down and a closure that is stored by mutation calls only its arguments.
//!
//! Each seed enables a different subset of features, so that a rare one is not always drowned out.

mod control;
mod handlers;
mod patterns;
mod reduce;
mod scalars;
mod types;
mod values;

use fastrand::Rng;
use xtask::toolchains::Version;

use crate::program::{Debug, Program};
use reduce::{Marked, optional};
use types::{Constructor, Field, Type};

/// A variable is not called where that is estimated to take more steps than this.
const STEP_BUDGET: u64 = 4000;

struct Features {
    floats: bool,
    boxed_integers: bool,
    exceptions: bool,
    boxes: bool,
    lazies: bool,
    objects: bool,
    effects: bool,
    /// Comparing, hashing and marshalling read every field, which hides dead-field faults.
    structural: bool,
    library: bool,
    printf: bool,
}

/// Something in scope. Its name may be any parenthesised expression.
#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    /// An estimate of the steps that calling the code in it takes.
    steps: u64,
}

struct Generator {
    rng: Rng,
    features: Features,
    pool: Vec<Type>,
    records: Vec<Vec<Field>>,
    variants: Vec<Vec<Constructor>>,
    exceptions: Vec<Constructor>,
    /// The argument and result of each effect `Eff0`, `Eff1`...
    effects: Vec<(Type, Type)>,
    scope: Vec<Variable>,
    names: u32,
    /// How often the expression being written runs.
    repeats: u64,
    steps: u64,
    /// The number of enclosing handlers, of exceptions and of effects.
    handlers: u32,
    /// Whether the current top-level item may raise.
    risky: bool,
    /// Whether the program has had its first effect.
    started: bool,
}

fn joined<T>(items: &[T], separator: &str, text: impl FnMut(&T) -> String) -> String {
    items.iter().map(text).collect::<Vec<_>>().join(separator)
}

/// A generated program, in a form that can be made smaller.
pub struct Generated {
    text: Marked,
    version: Version,
    debug: Debug,
    stdin: String,
}

impl Generated {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let version = [Version::V4_13, Version::V5_3, Version::V5_4][rng.usize(..3)];
        let debug = match rng.u8(..20) {
            0 => Debug::Linked,
            1..=11 => Debug::Compiled,
            _ => Debug::None,
        };
        let stdin = format!(
            "{}\n{}\n{}\n",
            rng.i32(0..8),
            rng.i32(-100..100),
            rng.i32(-(1 << 30)..1 << 30)
        );
        let mut on = |percent| rng.u8(..100) < percent;
        let features = Features {
            floats: on(55),
            boxed_integers: on(45),
            exceptions: on(70),
            boxes: on(50),
            lazies: on(30),
            objects: on(12),
            effects: on(25) && version >= Version::V5_3,
            structural: on(35),
            library: on(20),
            printf: on(4),
        };
        let mut generator = Generator {
            rng,
            features,
            pool: Vec::new(),
            records: Vec::new(),
            variants: Vec::new(),
            exceptions: Vec::new(),
            effects: Vec::new(),
            scope: Vec::new(),
            names: 0,
            repeats: 1,
            steps: 0,
            handlers: 0,
            risky: false,
            started: false,
        };
        Self {
            text: Marked(generator.program()),
            version,
            debug,
            stdin,
        }
    }

    pub fn program(&self) -> Program {
        self.with_source(&self.text.source())
    }

    fn with_source(&self, source: &str) -> Program {
        let mut program = Program::single(self.version, "generated", source);
        program.debug = self.debug;
        program.stdin = self.stdin.clone().into_bytes();
        program
    }

    /// Shrinks the program for as long as `fails` holds.
    pub fn reduce(&self, mut fails: impl FnMut(&Program) -> bool) -> Program {
        let text = self.text.reduce(|source| fails(&self.with_source(source)));
        self.with_source(&text.source())
    }
}

impl Generator {
    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Brings a new variable into scope, and returns its name.
    fn bind(&mut self, ty: &Type) -> String {
        let name = self.fresh("x");
        self.offer(name.clone(), ty.clone(), 20);
        name
    }

    /// Like [`Self::bind`], with a type annotation.
    fn parameter(&mut self, ty: &Type) -> String {
        format!("({} : {})", self.bind(ty), ty.name())
    }

    fn offer(&mut self, name: String, ty: Type, steps: u64) {
        self.scope.push(Variable { name, ty, steps });
    }

    /// Runs `write`, and forgets the variables that it binds.
    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let result = write(self);
        self.scope.truncate(outer);
        result
    }

    /// Like [`Self::scoped`], for code that runs up to `times` times.
    fn repeated<T>(&mut self, times: u64, write: impl FnOnce(&mut Self) -> T) -> T {
        self.repeats *= times;
        let result = self.scoped(write);
        self.repeats /= times;
        result
    }

    /// What `write` returns, and the steps that one run of that takes.
    fn measured<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (T, u64) {
        let before = self.steps;
        let result = write(self);
        (result, (self.steps - before) / self.repeats)
    }

    fn program(&mut self) -> String {
        let mut text: String = include_str!("prelude.ml")
            .lines()
            .map(|line| optional(&format!("{line}\n")))
            .collect();
        if self.features.objects {
            text += &optional(
                "class ['a] cell (x : 'a) = object val mutable v = x val mutable n = 0 method get = v \
                 method set y = v <- y method step k = n <- n + k; n end\n",
            );
        }
        if self.features.library {
            text += &optional("module Keys = Map.Make (Int)\n");
        }
        if self.features.boxes {
            let boxes: Vec<&str> = include_str!("boxes.ml").split_inclusive('\n').collect();
            text += &optional(self.pick(&boxes));
        }
        if self.features.effects {
            // Unless `Effect` is linked, the stock runtime ends a program that performs one.
            text += "let _ = Effect.Deep.continue\n";
        }
        text += &self.declarations();
        let items = self.rng.usize(4..12);
        let first_effect = self.rng.usize(..items);
        for item in 0..items {
            if item == first_effect {
                text += &self.inputs();
            }
            text += &optional(&self.item(true));
        }
        for variable in self.scope.clone() {
            if self.chance(60) {
                text += &optional(&self.report(&variable));
            }
        }
        text + "let () = say !sum\n"
    }

    fn declarations(&mut self) -> String {
        let mut text: String = (0..self.rng.u8(2..8))
            .map(|_| optional(&self.new_type()))
            .collect();
        if self.features.objects {
            let item = self.any_type();
            self.pool.push(Type::Object(Box::new(item)));
        }
        for number in 0..self.rng.u8(1..4) {
            let exception = Constructor {
                name: format!("E{number}"),
                arguments: self.some_types(0..=2),
            };
            text += &optional(&format!("exception {}\n", exception.declaration()));
            self.exceptions.push(exception);
        }
        for number in 0..if self.features.effects { 2 } else { 0 } {
            // An effect that passed code around could build a loop.
            let mut data = || {
                Some(self.any_type())
                    .filter(|ty| self.is_data(ty))
                    .unwrap_or(Type::Int)
            };
            let (argument, result) = (data(), data());
            let signature = format!("{} -> {} Effect.t", argument.name(), result.name());
            text += &optional(&format!("type _ Effect.t += Eff{number} : {signature}\n"));
            self.effects.push((argument, result));
        }
        text
    }

    /// The first effect: values that no compiler can know.
    fn inputs(&mut self) -> String {
        self.started = true;
        let mut text: String = (0..3)
            .map(|_| format!("let {} = read_int ()\n", self.bind(&Type::Int)))
            .collect();
        text.insert_str(
            0,
            if self.chance(30) {
                "let () = say !sum\n"
            } else {
                ""
            },
        );
        text
    }

    fn report(&mut self, variable: &Variable) -> String {
        let digest = self.digest(&variable.name, &variable.ty, 3);
        format!("let () = say (try {digest} with _ -> -1)\n")
    }

    /// An expression for the top level, under a handler if it may raise.
    fn guarded(&mut self, ty: &Type) -> String {
        self.risky = false;
        let depth = self.rng.u32(2..=4);
        let body = self.expression(ty, depth);
        if self.risky && !self.chance(2) {
            format!("try {body} with _ -> {}", self.simplest(ty))
        } else {
            body
        }
    }

    fn item(&mut self, modules: bool) -> String {
        match self.rng.u8(..20) {
            0..=5 => self.function(4) + "\n",
            6 | 7 => self.recursive_functions(3) + "\n",
            8 | 9 if modules => self.functor(),
            10..=13 => format!("let () = {}\n", self.guarded(&Type::Unit)),
            _ => {
                let ty = self.any_type();
                let (value, steps) = self.measured(|this| this.guarded(&ty));
                let name = self.fresh("g");
                let text = format!("let {name} : {} = {value}\n", ty.name());
                self.offer(name, ty, steps);
                text
            }
        }
    }

    /// A functor with state and functions of its own, applied once or twice.
    fn functor(&mut self) -> String {
        let functor = self.fresh("F");
        let result = self.any_type();
        let members = [
            ("v", self.any_type()),
            ("f", Type::function(&self.some_types(1..=2), &result)),
        ];
        let signature = joined(&members, " ", |(name, ty)| {
            format!("val {name} : {}", ty.name())
        });
        let (body, exports) = self.scoped(|this| {
            for (name, ty) in &members {
                this.offer(format!("X.{name}"), ty.clone(), 100);
            }
            let outer = this.scope.len();
            let body: String = (0..this.rng.u8(2..5))
                .map(|_| optional(&this.item(false)))
                .collect();
            (body, this.scope[outer..].to_vec())
        });
        let mut text = format!("module {functor} (X : sig {signature} end) = struct\n{body}end\n");
        for _ in 0..self.rng.u8(1..=2) {
            let instance = self.fresh("M");
            let argument = joined(&members, " ", |(name, ty)| {
                format!("let {name} : {} = {}", ty.name(), self.guarded(ty))
            });
            text += &optional(&format!(
                "module {instance} = {functor} (struct {argument} end)\n"
            ));
            for export in &exports {
                self.offer(
                    format!("{instance}.{}", export.name),
                    export.ty.clone(),
                    export.steps * 2,
                );
            }
        }
        text
    }
}
