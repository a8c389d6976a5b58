//! From a command line's PROGRAM and compiler options to an image.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use ocaml_riot_compiler::{Backtraces, Compiled, Error, Options, Pass, Refusal};

use crate::ocaml::{Executable, Ocaml};
use crate::program::Program;
use crate::{externals, literals, stubs};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Compilation {
    #[command(flatten)]
    pub program: Program,
    /// Switches off passes of the optimiser
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass)]
    pub disable: Vec<Pass>,
    /// What follows an uncaught exception: none, positions or names [default: names to run or pack, positions to push, else none]
    #[arg(long, value_name = "KIND", value_parser = backtraces)]
    pub backtrace: Option<Backtraces>,
    /// Leaves unknown externals to the linker, as for a folder with C or Rust of its own
    #[arg(long, hide = true)]
    pub foreign: bool,
}

fn pass(name: &str) -> Result<Pass, String> {
    let names = || Pass::ALL.iter().map(Pass::to_string).collect::<Vec<_>>();
    name.parse()
        .map_err(|_| format!("the passes are {}", names().join(", ")))
}

fn backtraces(name: &str) -> Result<Backtraces, &'static str> {
    name.parse()
        .map_err(|_| "the kinds are none, positions and names")
}

impl Compilation {
    /// Compiles for a board that has the `Riot` library's externals.
    pub fn compile(&self) -> Result<Compiled> {
        Ok(self.compile_with(board_options())?.0)
    }

    /// The same without OCaml's warnings, for a build that compiles more than once.
    pub(crate) fn compile_quietly(&self) -> Result<Compiled> {
        let executable = self.program.executable(&Ocaml::from_environment())?;
        self.translate(&executable, board_options())
    }

    /// Compiles, and shows OCaml's warnings. Also gives the folders that the sources are in.
    pub fn compile_with(&self, options: Options) -> Result<(Compiled, Vec<PathBuf>)> {
        let executable = self.program.executable(&Ocaml::from_environment())?;
        eprint!("{}", executable.warnings);
        let compiled = self.translate(&executable, options)?;
        Ok((compiled, executable.source_folders))
    }

    fn translate(&self, executable: &Executable, mut options: Options) -> Result<Compiled> {
        options.disabled.extend(&self.disable);
        options.backtraces = self.backtrace.unwrap_or(options.backtraces);
        options.foreign |= self.foreign
            || self
                .program
                .paths
                .iter()
                .any(|path| externals::are_possible(path));
        // RIOT's build runs in the application's folder, wherever the program is.
        let folders = (self.program.paths.iter().map(PathBuf::as_path))
            .chain(self.foreign.then_some(".".as_ref()));
        let stubs = stubs::in_sources(folders.flat_map(externals::c_files));
        options.stubs = stubs.iter().map(|stub| stub.name.clone()).collect();
        let mut compiled = ocaml_riot_compiler::compile(&executable.bytes, &options);
        if let Err(Error::Refused {
            user,
            refusal: Refusal::WideInt(number) | Refusal::WideNativeint(number),
        }) = &mut compiled
        {
            literals::locate(*number, &mut user.location, &executable.source_folders);
        }
        let compiled = compiled.map_err(|error| with_blame(error, executable));
        let compiled = compiled.with_context(|| format!("cannot compile {}", self.program))?;
        stubs::check(&compiled, &stubs)?;
        Ok(compiled)
    }
}

/// Adds to a refusal the library that has brought its cause in.
fn with_blame(error: Error, executable: &Executable) -> anyhow::Error {
    if let Error::Refused { user, .. } = &error
        && let Some(note) = Ocaml::from_environment().blame(&user.trail, &executable.source_folders)
    {
        return anyhow!("{error}\nnote: {note}");
    }
    error.into()
}

/// The options for a board that has the `Riot` library's externals.
pub fn board_options() -> Options {
    Options {
        externals: ocaml_riot_sim::externals(),
        ..Options::default()
    }
}
