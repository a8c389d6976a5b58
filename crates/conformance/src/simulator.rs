//! Runs programs as users do, with `ocaml-riot run`, in a process of their own.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use ocaml_riot_compiler::Pass;
use ocaml_riot_vm::monitor::text::COMPACT;

use crate::outcome::{Outcome, limited};
use crate::program::{Program, file_system};

/// The processor time in which a test must be compiled and run.
pub const SECONDS: u32 = 60;

/// How many values of a run are compared with what each analysis claims.
const CHECKED_VALUES: u32 = 1_000_000;

/// This program again, with `subcommand`.
pub fn child(subcommand: &str, seconds: u32) -> Result<Command> {
    let mut command = limited(&env::current_exe()?, seconds);
    command.arg(subcommand);
    Ok(command)
}

/// The `ocaml-riot` command.
pub fn ocaml_riot() -> Result<Command> {
    child("ocaml-riot", SECONDS)
}

#[derive(Clone, Debug)]
pub struct Simulator {
    pub memory: u32,
    pub stress: bool,
    pub without: Option<Pass>,
    pub seconds: u32,
}

impl Simulator {
    pub fn with_memory(memory: u32) -> Self {
        Self {
            memory,
            stress: false,
            without: None,
            seconds: SECONDS,
        }
    }

    pub fn run(&self, program: &Program) -> Result<Outcome> {
        self.run_executable(&program.bytecode()?, &program.stdin)
    }

    pub fn run_executable(&self, executable: &Path, stdin: &[u8]) -> Result<Outcome> {
        let mut command = child("ocaml-riot", self.seconds)?;
        command
            .arg("run")
            .arg(executable)
            .arg("--backtrace=positions")
            .arg(format!("--check-facts={CHECKED_VALUES}"))
            .arg(format!("--memory={}", self.memory));
        command.args(self.stress.then_some("--gc-stress"));
        command.args(self.without.map(|pass| format!("--disable={pass}")));
        let files = file_system()?;
        let mut outcome = Outcome::of(command.arg("--files").arg(files.path()), stdin)?;
        // The stock runtime prints no backtrace, nor the summary that may follow one.
        let mut parts = outcome.stderr.windows(COMPACT.len());
        if let Some(start) = parts.rposition(|part| part == COMPACT.as_bytes()) {
            outcome.stderr.truncate(start);
        }
        Ok(outcome)
    }

    /// Runs `program` and compares. A failure says how to repeat it.
    pub fn check(&self, program: &Program, expected: &Outcome) -> Result<()> {
        let executable = program.bytecode()?;
        let outcome = self.run_executable(&executable, &program.stdin)?;
        outcome.check(expected).map_err(|error| {
            anyhow::anyhow!(
                "{error}\nin: ocaml-riot run --memory {} {}",
                self.memory,
                executable.display()
            )
        })
    }
}
