//! What a compilation can be asked for.

use ocaml_riot_vm::{Primitive, Role};
use strum::VariantArray;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The primitives beyond the VM's own.
    pub externals: Vec<Primitive>,
    /// Whether any other external is the application's to provide, and no error.
    pub foreign: bool,
    /// The functions that the application is known to define. Only these can stand for those of `Unix` and its kin.
    pub stubs: Vec<String>,
    pub disabled: Vec<Pass>,
    pub backtraces: Backtraces,
    /// Whether to keep what [`Compiled::facts`] gives.
    pub keeps_facts: bool,
    /// Whether the program is for the simulator alone, and so has its stand-ins for C.
    pub is_simulated: bool,
}

impl Options {
    /// The primitives of an untrimmed VM, in the order of their numbers.
    pub(crate) fn primitives(&self) -> impl Iterator<Item = Primitive> {
        ocaml_riot_vm::prims::table()
            .copied()
            .chain(self.externals.iter().copied())
    }
}

/// An optimisation that can be switched off, to test it or to find a fault in it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Pass {
    /// The flow analysis, without which no other pass runs.
    Analysis,
    /// Runs the top level at build time, up to its first effect.
    Initialise,
    /// Removes the fields, arguments and results that nothing uses.
    DeadValues,
    /// Calls known closures directly.
    DirectCalls,
    /// Picks the comparison, array access and store that suit the values which reach them.
    Types,
    /// Folds constants, and reuses what has been computed.
    Fold,
    /// Jumps past a test whose outcome is known.
    Thread,
    /// Turns a `raise` that the same function catches into a jump, and narrows each `try`.
    Handlers,
    /// Turns a function's tail calls of itself into a loop.
    Loops,
    /// Copies a function for the closures that it is given.
    Specialise,
    /// Copies inherited methods for each class, and finds public ones without a search.
    Methods,
    Inline,
    /// Lets inlining make busy code larger.
    Expand,
    /// Inlines the base cases of a recursive function at its calls, and a small one in itself.
    Recursion,
    /// Keeps the fields of blocks that do not escape in variables.
    Scalars,
    /// Passes numbers and tuples through joins and loops without their boxes.
    Unbox,
    /// Keeps `Float32` values in records, and passes them in calls, without their boxes.
    Singles,
    /// Passes tuples, closures and numbers to functions, and tuples back, without their blocks.
    Unpack,
    /// Removes the bounds checks and comparisons that earlier tests make needless.
    Ranges,
    /// Moves what every turn of a loop computes alike to before the loop.
    Hoist,
    /// Moves computations down to the paths that use them.
    Sink,
    /// Puts the data that is never written in flash.
    Flash,
}

impl Pass {
    pub const ALL: &[Self] = Self::VARIANTS;
}

/// The passes that are not switched off.
#[derive(Clone, Copy)]
pub struct Enabled<'options> {
    pub disabled: &'options [Pass],
}

impl Enabled<'_> {
    pub fn has(self, pass: Pass) -> bool {
        !self.disabled.contains(&pass)
    }
}

/// What follows the name of an uncaught exception.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Backtraces {
    #[default]
    None,
    /// Numbers, which [`Compiled::source_map`] turns into text.
    Positions,
    /// Text. GDB can stop the program at any OCaml function too.
    Names,
    /// Names, which the program can also get from `Printexc`. One that asks for them always has this.
    #[strum(disabled)]
    Readable,
}

impl Backtraces {
    /// The primitive that prints one.
    pub(crate) fn postmortem(self) -> Option<Role> {
        match self {
            Self::None => None,
            Self::Positions => Some(Role::PrintPositions),
            Self::Names | Self::Readable => Some(Role::PrintNames),
        }
    }
}
