//! The conformance tests and the long runs. See docs/testing.md.

mod fuzz;
mod generator;
mod outcome;
mod program;
mod simulator;
mod suites;

use std::ffi::OsString;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::suites::generated;

#[derive(Parser)]
#[command(about, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    task: Option<Task>,
    #[command(flatten)]
    tests: libtest_mimic::Arguments,
}

#[derive(Subcommand)]
enum Task {
    /// Compares generated programs with the stock runtime
    Generate {
        count: u64,
        /// The first seed
        #[arg(long, default_value_t = 0)]
        from: u64,
        /// [default: one for each processor]
        #[arg(long)]
        threads: Option<usize>,
    },
    /// Prints the generated program of a seed
    Show { seed: u64 },
    /// Prints a small program that fails as the generated program of a seed does
    Reduce { seed: u64 },
    /// Feeds damaged input to one reader
    Fuzz {
        target: fuzz::Target,
        /// Of processor time
        #[arg(long, default_value_t = 600)]
        seconds: u64,
        /// The first batch of inputs
        #[arg(long, default_value_t = 0)]
        from: u64,
    },
    /// Repeats some of a fuzzer's inputs, with no time limit
    FuzzInputs {
        target: fuzz::Target,
        from: u64,
        count: u64,
    },
    /// Runs one case, such as cases/5.3/let_rec_cyclic_values, in ever larger arenas
    Sweep { case: String },
    /// The command under test
    #[command(hide = true, disable_help_flag = true)]
    OcamlRiot {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> Result<ExitCode> {
    let Cli { task, tests } = Cli::parse();
    match task {
        None => return Ok(libtest_mimic::run(&tests, suites::all()?).exit_code()),
        Some(Task::OcamlRiot { arguments }) => {
            return Ok(ocaml_riot::main(
                ["ocaml-riot".into()].into_iter().chain(arguments),
            ));
        }
        Some(Task::Sweep { case }) => suites::sweep::run(&case)?,
        Some(Task::Generate {
            count,
            from,
            threads,
        }) => {
            generated::run(
                from..from + count,
                threads.unwrap_or(thread::available_parallelism()?.get()),
            )?;
        }
        Some(Task::Fuzz {
            target,
            seconds,
            from,
        }) => target.run(from, Duration::from_secs(seconds))?,
        Some(Task::FuzzInputs {
            target,
            from,
            count,
        }) => target.inputs(from..from + count)?,
        Some(Task::Show { seed }) => generated::show(seed)?,
        Some(Task::Reduce { seed }) => generated::reduce(seed)?,
    }
    Ok(ExitCode::SUCCESS)
}
