//! `ocaml-riot pack`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ocaml_riot_compiler::Backtraces;

use crate::compilation::Compilation;
use crate::interrupt::Output;
use crate::update::{keys, packing::Packing};

#[derive(clap::Args)]
#[command(mut_arg("key", |key| key.required(true)))]
#[command(mut_arg("sequence", |sequence| sequence.required(true)))]
pub struct Arguments {
    #[command(flatten)]
    compilation: Compilation,
    #[command(flatten)]
    packing: Packing,
    /// The update to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(mut arguments: Arguments) -> Result<()> {
    let Arguments {
        compilation,
        packing,
        output,
    } = &mut arguments;
    packing.check()?;
    ensure!(
        !keys::is_private(output),
        "{} is a private key, and would be lost\nhelp: give -o the name for the update",
        output.display()
    );
    compilation.backtrace.get_or_insert(Backtraces::Names);
    let packed = packing.signed(&compilation.compile()?, &compilation.program)?;
    Output::create(output)
        .and_then(|mut file| file.write_all(&packed.bytes))
        .with_context(|| format!("cannot write {}", output.display()))
}
