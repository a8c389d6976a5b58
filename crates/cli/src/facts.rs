//! `run --check-facts`: the compiler's flow analysis against runs of the program.

use std::io::{self, Cursor};
use std::path::Path;

use anyhow::{Context, Result, bail};
use ocaml_riot_compiler::Compiled;
use ocaml_riot_sim::{Folder, Loopback, Options};
use ocaml_riot_vm::host::Settings;

use crate::interrupt::Transient;

/// What the runs get from outside. They have no effect on it.
pub struct Surroundings<'a> {
    pub input: &'a [u8],
    /// A folder, of which each run gets a copy.
    pub files: Option<&'a Path>,
    /// The options for one run, apart from its streams, files and network.
    pub board: &'a dyn Fn() -> Result<Options<'static>>,
}

/// Runs the program once for each analysis that was made of it, looking at `budget` values at most.
pub fn check(
    compiled: &Compiled,
    settings: &Settings,
    surroundings: &Surroundings,
    budget: u64,
) -> Result<()> {
    for (number, facts) in (1..).zip(compiled.facts()) {
        let copy = Transient::folder()?;
        if let Some(files) = surroundings.files {
            dircpy::copy_dir(files, copy.path())
                .with_context(|| format!("cannot copy {}", files.display()))?;
        }
        let options = Options {
            quiet: true,
            files: surroundings
                .files
                .map(|_| Folder::new(copy.path()))
                .transpose()?,
            loopback: Loopback {
                unplugged: true,
                ..Loopback::default()
            },
            input: Box::new(Cursor::new(surroundings.input.to_vec())),
            output: Box::new(io::sink()),
            error: Box::new(io::sink()),
            ..(surroundings.board)()?
        };
        let mut check = facts.check(budget)?;
        let outcome = crate::simulator::run(&check.image(), settings, options, &mut check);
        if let Err(false_fact) = check.verdict() {
            bail!(
                "analysis {number} of {} has a false fact: {false_fact}\n\
                 help: that is a bug in the compiler, unless the program breaks OCaml's typing",
                compiled.facts().len()
            );
        }
        outcome?;
    }
    Ok(())
}
