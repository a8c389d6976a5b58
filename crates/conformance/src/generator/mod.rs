//! Random well-typed programs, aimed at the optimiser.
//!
//! A program depends on its seed alone, and its output on nothing that its bytecode leaves open: no
//! NaN's sign, no address, no moment of a collection. It terminates, because recursion counts down
//! and a closure that is stored by mutation calls only its arguments.
//!
//! Each seed enables a different subset of features, so that a rare one is not always drowned out.

mod arena;
mod control;
mod dynarrays;
mod effects;
mod handlers;
mod identity;
mod kernels;
mod patterns;
mod recursive;
mod reduce;
mod scalars;
mod top_level;
mod types;
mod values;

use fastrand::Rng;
use testkit::toolchains::Version;

use crate::program::{Debug, Program};
pub use arena::Arena;
use reduce::Marked;
use types::{Constructor, Field, Type};

/// A variable is not called where that is estimated to take more steps than this.
const STEP_BUDGET: u64 = 4000;
/// A program that reads more lines than this gets `End_of_file`.
const INPUT_LINES: usize = 120;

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
    identity: bool,
    recursive_values: bool,
    dynarrays: bool,
    arena: Arena,
    /// What a limited arena is for: to drop start-up data, or else to run out and recover.
    drops: bool,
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
    /// The variants whose values may contain themselves.
    cyclic: Vec<usize>,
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
    /// Whether the expression being written may read input.
    is_reading: bool,
    /// Whether the expression being written must not print.
    is_silent: bool,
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
        let ranges = [0..8, -100..100, -(1 << 30)..1 << 30].into_iter().cycle();
        let stdin = ranges
            .take(INPUT_LINES)
            .map(|range| rng.i32(range).to_string() + "\n")
            .collect();
        let arena = Arena::of_seed(seed);
        let mut on = |percent| rng.u8(..100) < percent;
        let drops = on(50);
        let features = Features {
            floats: on(55),
            boxed_integers: on(45),
            exceptions: on(70),
            boxes: on(50),
            lazies: on(30),
            // Classes are slow to compile, and a full arena can leave one half made.
            objects: on(7) && (arena != Arena::Limited || drops),
            effects: on(25) && version >= Version::V5_3,
            structural: on(35),
            library: on(20),
            printf: on(4),
            identity: on(35),
            recursive_values: on(30),
            dynarrays: on(12) && version >= Version::V5_3,
            arena,
            drops,
        };
        let mut generator = Generator {
            rng,
            features,
            pool: Vec::new(),
            records: Vec::new(),
            variants: Vec::new(),
            cyclic: Vec::new(),
            exceptions: Vec::new(),
            effects: Vec::new(),
            scope: Vec::new(),
            names: 0,
            repeats: 1,
            steps: 0,
            handlers: 0,
            risky: false,
            started: false,
            is_reading: false,
            is_silent: false,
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

    /// Runs `write` with only those variables in scope whose type is `visible`.
    fn seeing<T>(
        &mut self,
        visible: fn(&Self, &Type) -> bool,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut inner = self.scope.clone();
        inner.retain(|variable| visible(self, &variable.ty));
        let outer = std::mem::replace(&mut self.scope, inner);
        let result = write(self);
        self.scope = outer;
        result
    }
}
