//! Checks what the flow analysis claims against a real run.
//!
//! A false fact gives a wrong result only when a pass happens to use it. So the program is kept as
//! it was when the analysis ran, [`probes`] are put wherever it has a value, a store or a branch,
//! and it runs on the host's VM. Each probe shows a value to a [`Judge`], and the first that
//! contradicts the analysis ends the run.

mod probes;

use crate::flow::{Claim, Flow, Judge};
use crate::ir::{Place, Program, Role};
use crate::{Error, emit};
use ocaml_riot_image::layout::stub;
use ocaml_riot_image::{Region, Verified};
use ocaml_riot_vm::host::{Machine, Runner, Settings, Trusted, address};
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
    image: Verified,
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
    pub fn image(&self) -> Verified {
        self.image.clone()
    }

    /// The first false fact that its runs have met.
    pub fn verdict(self) -> Result<(), FalseFact> {
        self.false_fact.map_or(Ok(()), Err)
    }
}

impl Runner for Check<'_> {
    fn run<B>(&mut self, trusted: &Trusted<B>, board: B, settings: &Settings) -> io::Result<i32> {
        let (Facts { program, flow }, image) = (self.facts, trusted.image());
        let arena_bytes = settings.memory.max(image.least_arena_bytes());
        let mut machine = Machine::new(trusted, board, arena_bytes)?;
        let statics = self.layout.objects.iter();
        let statics =
            statics.map(|placed| (address(image, placed.region, placed.offset), placed.id));
        let partial = address(
            image,
            Region::Flash,
            self.layout.stubs + stub::PARTIAL as u32,
        );
        let mut judge = Judge::new(
            flow,
            program,
            statics.collect(),
            partial,
            &mut machine.onlooker(),
        );
        let probe = program.builtin(Role::Probe).as_u32() as u16;
        Ok(machine.run_watched(|onlooker| {
            if onlooker.primitive() == Some(probe)
                && let [Some(number), Some(value)] = [0, 1].map(|index| onlooker.argument(index))
            {
                let (claim, at) = self.claims[number.as_int() as usize];
                let finding = judge.test(onlooker, claim, value);
                self.false_fact = finding.err().map(|finding| FalseFact {
                    place: program.describe(at),
                    finding,
                });
                self.budget = self.budget.saturating_sub(1);
            }
            self.false_fact.is_none() && self.budget > 0
        }))
    }
}
