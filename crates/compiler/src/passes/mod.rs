//! The optimiser: what each pass is called, and the order in which they run.

mod algebra;
pub mod cells;
mod clean;
mod compact;
mod control;
mod finalisers;
mod fold;
mod inline;
mod placement;
mod rewrite;
mod scalars;
mod signatures;
mod sink;
mod specialise;
mod split;
mod thread;

pub use clean::clean;
pub use finalisers::observes_lifetimes;

use crate::flow::Flow;
use crate::ir::{Function, FunctionId, Program, check};
use crate::{Error, initialise};
use std::sync::Arc;
use strum::VariantArray;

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
    /// Turns a function's tail calls of itself into a loop.
    Loops,
    /// Copies a function for the closures that it is given.
    Specialise,
    Inline,
    /// Keeps the fields of blocks that do not escape in variables.
    Scalars,
    /// Passes numbers and tuples through joins and loops without their boxes.
    Unbox,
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

/// How often the whole program is analysed and then inlined.
const ROUNDS: usize = 6;

/// Gives the flow of the program as it is.
pub type Analyse<'a> = &'a mut dyn FnMut(&Program) -> Arc<Flow>;

/// Optimises the program, leaving only the functions that it can reach.
pub fn optimise(program: &mut Program, enabled: Enabled, analyse: Analyse) -> Result<(), Error> {
    analyse_and_rewrite(program, enabled, analyse, false);
    finalisers::add_polls(program);
    if enabled.has(Pass::Initialise) {
        initialise::run(program)?;
    }
    for round in 0..ROUNDS {
        // Growth for speed waits until constants and dead code have had their turn.
        let may_grow = round >= 2;
        analyse_and_rewrite(program, enabled, analyse, may_grow);
        simplify_all(program, enabled);
        let specialised = enabled.has(Pass::Specialise) && specialise::run(program, enabled);
        let inlined = enabled.has(Pass::Inline) && inline::run(program, enabled, may_grow);
        if may_grow && !specialised && !inlined {
            break;
        }
    }
    analyse_and_rewrite(program, enabled, analyse, false);
    simplify_all(program, enabled);
    if enabled.has(Pass::DeadValues) && !program.observes_lifetimes {
        let flow = analyse(program);
        compact::run(program, &flow);
    }
    placement::run(program, enabled, analyse);
    Ok(())
}

/// Does only what a program needs to run as it was lifted.
pub fn leave_unoptimised(program: &mut Program) {
    rewrite::prune(program);
    program.disarm_refusals();
    finalisers::add_polls(program);
}

fn analyse_and_rewrite(program: &mut Program, enabled: Enabled, analyse: Analyse, may_grow: bool) {
    let flow = analyse(program);
    rewrite::run(program, &flow, enabled, may_grow);
    if enabled.has(Pass::DeadValues) {
        signatures::drop_unused_parameters(program);
    }
}

fn simplify_all(program: &mut Program, enabled: Enabled) {
    for id in program.live_functions() {
        program.with_function(id, |function, program| {
            let promotes = id == program.toplevel && !program.observes_lifetimes;
            simplify(function, id, program, enabled, promotes);
        });
    }
}

/// Runs the passes that look at one function, until they find little more to do. `promotes`
/// lets blocks that are made once become static.
fn simplify(
    function: &mut Function,
    id: FunctionId,
    program: &mut Program,
    enabled: Enabled,
    promotes: bool,
) {
    let run = |pass: Pass, function: &mut Function, program: &mut Program| {
        let changed = enabled.has(pass)
            && match pass {
                Pass::Fold => fold::run(function, program, promotes),
                Pass::Loops => control::make_loops(function, id),
                Pass::Thread => thread::run(function),
                Pass::Scalars => scalars::run(function),
                Pass::Unbox => split::run(function, program),
                _ => sink::run(function, program),
            };
        if changed {
            clean(function, program);
            check::after(&pass.to_string(), function);
        }
        changed
    };
    clean(function, program);
    for _ in 0..8 {
        let changes = [
            Pass::Fold,
            Pass::Loops,
            Pass::Thread,
            Pass::Scalars,
            Pass::Unbox,
        ]
        .map(|pass| run(pass, function, program));
        if !changes.contains(&true) {
            break;
        }
    }
    run(Pass::Sink, function, program);
}
