//! `ocaml-riot run`. The standard streams and the exit status are the program's.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use ocaml_riot_sim::{Folder, Options};
use ocaml_riot_vm::host::Settings;

use crate::compilation::Compilation;
use crate::memory;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    compilation: Compilation,
    /// The arena that holds heap and stack, such as 65536 or 64K
    #[arg(long, value_name = "BYTES", default_value = "1M", value_parser = memory::parse)]
    memory: u32,
    /// The folder that holds the program's files [default: it has none]
    #[arg(long, value_name = "FOLDER")]
    files: Option<PathBuf>,
    /// Collects at every allocation, to test the VM
    #[arg(long)]
    gc_stress: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let compiled = arguments.compilation.compile()?;
    let settings = Settings {
        memory: arguments.memory,
        stress: arguments.gc_stress,
    };
    let folder = |path: PathBuf| {
        Folder::new(&path).with_context(|| format!("cannot use the folder {}", path.display()))
    };
    let options = Options {
        files: arguments.files.map(folder).transpose()?,
        ..Options::default()
    };
    let status = ocaml_riot_sim::run(&compiled.image(), &settings, options)?;
    // As the operating system does with what `exit` is given.
    Ok(ExitCode::from(status as u8))
}
