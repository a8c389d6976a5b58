//! Every test, by name. The long ones are those that the test runner calls ignored.

mod cases;
mod facts;
mod firmware;
pub mod generated;
mod interface;
mod miri;
mod native;
mod passes;
mod real;
mod scale;
mod stdlib;
pub mod sweep;
mod testsuite;

use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use libtest_mimic::{Completion, Trial};
use ocaml_riot_compiler::Pass;
use testkit::toolchains::Version;

use crate::fuzz::Target;
use crate::simulator::Simulator;

/// The versions that have a stock 32-bit runtime to compare with.
const WITH_RUNTIME: [Version; 3] = [Version::V4_13, Version::V5_3, Version::V5_4];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Length {
    Quick,
    Long,
}

impl Length {
    fn quick_if(quick: bool) -> Self {
        if quick { Self::Quick } else { Self::Long }
    }
}

#[derive(Default)]
struct Suite(Vec<Trial>);

impl Suite {
    fn add(
        &mut self,
        name: String,
        length: Length,
        test: impl FnOnce() -> Result<()> + Send + 'static,
    ) {
        self.add_skippable(name, length, || test().map(|()| Completion::Completed));
    }

    fn add_skippable(
        &mut self,
        name: String,
        length: Length,
        test: impl FnOnce() -> Result<Completion> + Send + 'static,
    ) {
        let trial =
            Trial::ignorable_test(name, || test().map_err(|error| format!("{error:#}").into()));
        self.0.push(trial.with_ignored_flag(length == Length::Long));
    }

    /// Adds a quick test with every pass on, and a long one with each switched off.
    fn add_for_passes(
        &mut self,
        name: &str,
        simulator: Simulator,
        test: impl Fn(&Simulator) -> Result<Completion> + Send + Sync + 'static,
    ) {
        let test = Arc::new(test);
        for without in Pass::ALL.iter().copied().map(Some).chain([None]) {
            let (name, length) = match &without {
                Some(pass) => (format!("without-{pass}/{name}"), Length::Long),
                None => (name.to_owned(), Length::Quick),
            };
            let test = test.clone();
            // The baseline builds every linked module in the arena, whether it is used or not.
            let modules = if without == Some(Pass::Analysis) {
                32 << 10
            } else {
                0
            };
            let simulator = Simulator {
                without,
                memory: simulator.memory + modules,
                ..simulator.clone()
            };
            self.add_skippable(name, length, move || test(&simulator));
        }
    }
}

pub fn all() -> Result<Vec<Trial>> {
    let mut suite = Suite::default();
    cases::add(&mut suite)?;
    generated::add(&mut suite);
    interface::add(&mut suite);
    facts::add(&mut suite);
    passes::add(&mut suite)?;
    stdlib::add(&mut suite);
    native::add_backtraces(&mut suite);
    real::add(&mut suite);
    scale::add(&mut suite);
    for &target in Target::value_variants() {
        suite.add(
            format!("fuzz/{}", target.name()),
            Length::Quick,
            move || {
                ensure!(
                    target.batch(0)? > 0,
                    "every input was refused, so little was tested"
                );
                Ok(())
            },
        );
    }
    testsuite::add(&mut suite)?;
    Ok(suite.0)
}
