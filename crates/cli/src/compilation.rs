//! From a command line's PROGRAM and compiler options to an image.

use std::path::PathBuf;

use anyhow::{Context, Result};
use ocaml_riot_compiler::{Compiled, Options, Pass};

use crate::ocaml::Ocaml;
use crate::program::Program;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Compilation {
    #[command(flatten)]
    pub program: Program,
    /// Switches off passes of the optimiser
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    pub disable: Vec<Pass>,
}

impl Compilation {
    /// Compiles for a board that has the `Riot` library's externals.
    pub fn compile(&self) -> Result<Compiled> {
        Ok(self.compile_with(board_options())?.0)
    }

    /// Compiles, and shows OCaml's warnings. Also gives the folders that the sources are in.
    pub fn compile_with(&self, mut options: Options) -> Result<(Compiled, Vec<PathBuf>)> {
        let executable = self.program.executable(&Ocaml::from_environment())?;
        eprint!("{}", executable.warnings);
        options.disabled.extend(&self.disable);
        let compiled = ocaml_riot_compiler::compile(&executable.bytes, &options)
            .with_context(|| format!("cannot compile {}", self.program))?;
        Ok((compiled, executable.source_folders))
    }
}

/// The options for a board that has the `Riot` library's externals.
pub fn board_options() -> Options {
    Options {
        externals: ocaml_riot_sim::externals(),
        ..Options::default()
    }
}
