//! Checks what the flow analysis claims against a real run.
//!
//! A false fact gives a wrong result only when a pass happens to use it. So the program is kept as
//! it was when the analysis ran, [`probes`] are put wherever it has a value, a store or a branch,
//! and it runs on the host's VM. Each probe shows a value to a [`Judge`], and the first that
//! contradicts the analysis ends the run.

mod probes;

use crate::flow::{Claim, Flow, Judge};
use crate::ir::{Place, Program};
use crate::{Error, emit};
use ocaml_riot_image::Image;
use ocaml_riot_image::layout::stub;
use ocaml_riot_vm::host::{Machine, Runner, Settings};
use ocaml_riot_vm::{Entry, Value};
use std::io;
use std::sync::Arc;

/// A program, and what one run of the flow analysis found out about it.
pub struct Facts {
    program: Program,
    flow: Arc<Flow>,
}

/// A claim of the analysis that a run has contradicted.
#[derive(Clone, Debug, thiserror::Error)]
#[error("in {place}, {finding}")]
pub struct FalseFact {
    pub place: String,
    pub finding: String,
}

/// A program with probes, to be run with itself as the [`Runner`].
pub struct Check<'facts> {
    facts: &'facts Facts,
    image: Image,
    layout: emit::Layout,
    /// What each probe tests, by its number.
    claims: Vec<(Claim, Place)>,
    /// How many more values may be looked at, after which a run just ends.
    budget: u64,
    false_fact: Option<FalseFact>,
}

impl Facts {
    pub(crate) fn new(program: Program, flow: Arc<Flow>) -> Self {
        Self { program, flow }
    }

    /// Prepares to look at the first `budget` values of a run.
    pub fn check(&self, budget: u64) -> Result<Check<'_>, Error> {
        let mut program = self.program.clone();
        let claims = probes::insert(&mut program, &self.flow);
        program.disarm_refusals();
        let code = emit::Code::of(&mut program)?;
        let (image, layout) = code.image(&program, emit::Vocabulary::Full)?;
        Ok(Check {
            facts: self,
            image,
            layout,
            claims,
            budget,
            false_fact: None,
        })
    }
}

impl Check<'_> {
    pub fn image(&self) -> Image {
        self.image.clone()
    }

    /// The first false fact that its runs have met.
    pub fn verdict(self) -> Result<(), FalseFact> {
        self.false_fact.map_or(Ok(()), Err)
    }
}

impl Runner for Check<'_> {
    fn run<B>(
        &mut self,
        image: &Image,
        entries: &[Entry<B>],
        board: B,
        settings: &Settings,
    ) -> io::Result<i32> {
        let Facts { program, flow } = self.facts;
        let arena_bytes = settings.memory.max(image.least_arena_bytes());
        let mut machine = Machine::new(image, entries, board, arena_bytes)?;
        let statics = self.layout.objects.iter();
        let statics =
            statics.map(|placed| (machine.address(placed.region, placed.offset), placed.id));
        let partial = machine.flash() + self.layout.stubs + stub::PARTIAL as u32;
        let mut judge = Judge::new(flow, program, statics.collect(), partial);
        let probe = probes::primitive(program).as_u32() as u16;
        machine.run_probed(probe, |runtime, mut arguments| {
            let number = Value::from_bits(arguments.word()).as_int();
            let (claim, at) = self.claims[number as usize];
            let finding = judge.test(runtime, claim, Value::from_bits(arguments.word()));
            self.false_fact = finding.err().map(|finding| FalseFact {
                place: program.describe(at),
                finding,
            });
            self.budget = self.budget.saturating_sub(1);
            self.false_fact.is_none() && self.budget > 0
        })
    }
}
