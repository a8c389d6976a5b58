//! The stages of a compilation, in their order. No stage calls a later one, or this module.

use crate::compiled::Compiled;
use crate::facts::Facts;
use crate::flow::{self, Flow};
use crate::ir::{Program, Role};
use crate::options::{Backtraces, Enabled, Options, Pass};
use crate::passes::{
    compact, finalisers, inline, methods, placement, recursion, rewrite, signatures, simplify,
    singles, specialise, unpack,
};
use crate::{Error, emit, error, initialise, lift, monitor, parts, read};
use ocaml_riot_vm::service;
use std::sync::Arc;

/// How often the whole program is analysed and then inlined.
const ROUNDS: usize = 6;

/// Compiles the bytes of an executable. The same bytes always give the same images.
pub fn compile(executable: &[u8], options: &Options) -> Result<Compiled, Error> {
    let executable = read::executable(executable)?;
    let claims = crate::shim::Claim::all(&executable, options)?;
    let mut optimiser = Optimiser {
        enabled: Enabled {
            disabled: &options.disabled,
        },
        facts: options.keeps_facts.then(Vec::new),
    };

    // What a program can see of its own run decides how it is lifted, and shows only once it is.
    let mut sees = lift::Sees {
        lifetimes: false,
        backtraces: options.backtraces,
        constants: true,
    };
    let mut program = lift::program(&executable, options, sees)?;
    let mut flow = optimiser.analyse(&program);
    let guessed = sees;
    sees.lifetimes = flow.reaches(&program, Role::ObserveLifetimes);
    if flow.reaches(&program, Role::AskForBacktraces) {
        sees.backtraces = Backtraces::Readable;
    }
    if sees != guessed {
        program = lift::program(&executable, options, sees)?;
        flow = optimiser.analyse(&program);
    }

    if flow.reads_only_files(&program) {
        for primitive in program.primitives.values_mut() {
            primitive.needs.take_if(|needed| **needed == service::STDIN);
        }
    }

    // A program that asks for backtraces could see a raise become a jump, or two calls become one.
    let if_readable = [&options.disabled[..], &[Pass::Handlers, Pass::Recursion]].concat();
    if sees.backtraces == Backtraces::Readable {
        optimiser.enabled.disabled = &if_readable;
    }
    let mut flow = Some(optimiser.run(&mut program, flow)?);
    error::check_refusals(&program)?;
    if !optimiser.enabled.has(Pass::Analysis) {
        // The optimised program has served only to find errors.
        program = lift::program(&executable, options, sees)?;
        flow = None;
        program.prune();
        program.disarm_refusals();
        finalisers::add_polls(&mut program);
    }
    drop(executable);

    let has_integer_flags = parts::has_integer_flags(&program, flow.as_deref());
    let table = monitor::instrument(&mut program, flow.as_deref(), sees.backtraces);
    // This renumbers variables, so it waits for the last use of the analysis.
    if flow.take().is_some() && optimiser.enabled.has(Pass::Unpack) {
        unpack::results(&mut program);
    }
    let code = emit::Code::of(&mut program)?;
    let source_map = monitor::fill_table(&mut program, &code, table, sees.backtraces)?;
    let (full, _) = code.image(&program, emit::Vocabulary::Full)?;
    let (trimmed, layout) = code.image(&program, emit::Vocabulary::Trimmed)?;
    Ok(Compiled {
        program,
        code,
        full,
        trimmed,
        layout,
        backtraces: sees.backtraces,
        has_integer_flags,
        source_map,
        table,
        native: None,
        claims,
        analyses: optimiser.facts.unwrap_or_default(),
    })
}

struct Optimiser<'options> {
    enabled: Enabled<'options>,
    /// Each analysis so far, if they are to be kept.
    facts: Option<Vec<Facts>>,
}

impl Optimiser<'_> {
    /// Optimises a program that has been analysed, leaving only the functions that it can reach.
    /// Gives the analysis of the result.
    fn run(&mut self, program: &mut Program, first: Arc<Flow>) -> Result<Arc<Flow>, Error> {
        let enabled = self.enabled;
        self.rewrite(program, first, false);
        finalisers::add_polls(program);
        if enabled.has(Pass::Initialise) {
            initialise::run(program)?;
        }
        for round in 0..ROUNDS {
            // Growth for speed waits until constants and dead code have had their turn.
            let may_grow = round >= 2;
            let flow = self.analyse(program);
            self.rewrite(program, flow, may_grow);
            simplify::all(program, enabled);
            let unpacked = enabled.has(Pass::Unpack) && unpack::parameters(program);
            let copied = enabled.has(Pass::Methods) && methods::copy_inherited(program, enabled);
            let specialised = enabled.has(Pass::Specialise) && specialise::run(program, enabled);
            let inlined = enabled.has(Pass::Inline) && inline::run(program, enabled, may_grow);
            if may_grow && !(unpacked || copied || specialised || inlined) {
                break;
            }
        }
        if enabled.has(Pass::Recursion) {
            recursion::run(program, enabled);
        }
        let flow = self.analyse(program);
        self.rewrite(program, flow, false);
        simplify::all(program, enabled);
        simplify::finish(program, enabled);
        if enabled.has(Pass::DeadValues) && !program.observes_lifetimes {
            let flow = self.analyse(program);
            compact::run(program, &flow);
        }
        program.prune();
        let mut flow = self.analyse(program);
        let moved = placement::to_move(program, &flow);
        if !moved.is_empty() {
            placement::move_to_heap(program, &moved, enabled);
            flow = self.analyse(program);
        }
        if enabled.has(Pass::Singles) && singles::run(program, &flow, enabled) {
            flow = self.analyse(program);
        }
        placement::settle(program, &flow, enabled);
        unpack::annotate(program, &flow);
        Ok(flow)
    }

    fn analyse(&mut self, program: &Program) -> Arc<Flow> {
        let flow = Arc::new(flow::analyse(program));
        if let Some(facts) = &mut self.facts {
            facts.push(Facts::new(program.clone(), flow.clone()));
        }
        flow
    }

    /// Applies an analysis, which no longer holds afterwards.
    fn rewrite(&self, program: &mut Program, flow: Arc<Flow>, may_grow: bool) {
        rewrite::run(program, &flow, self.enabled, may_grow);
        if self.enabled.has(Pass::DeadValues) {
            signatures::drop_unused_parameters(program);
        }
    }
}
