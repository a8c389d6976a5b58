//! `ocaml-riot build`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ocaml_riot_compiler::Compiled;

use crate::compilation::Compilation;
use crate::interrupt::Output;
use crate::memory;
use crate::native::Native;
use crate::update::{firmware::Firmware, packing};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    compilation: Compilation,
    /// The arena that holds heap and stack, such as 65536 or 64K
    #[arg(long, value_name = "BYTES", default_value = "64K", value_parser = memory::parse)]
    memory: u32,
    #[command(flatten)]
    native: Native,
    #[command(flatten)]
    firmware: Firmware,
    /// A folder for the C that bound functions need
    #[arg(long, value_name = "FOLDER", hide = true)]
    shims: Option<PathBuf>,
    /// The Rust file to write. It is left alone if its content would not change
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut compiled = arguments.compilation.compile()?;
    if let Some(folder) = &arguments.shims {
        write_shims(folder, &compiled)
            .with_context(|| format!("cannot write to {}", folder.display()))?;
    }
    if arguments.firmware.takes_updates() {
        packing::refuse_native(arguments.native.native.as_deref())?;
        let program = &arguments.compilation.program;
        let source = (arguments.firmware).rust_source(&compiled, program, arguments.memory)?;
        return update(&arguments.output, &source);
    }
    arguments
        .native
        .apply(&mut compiled, &arguments.compilation.program.paths[0])?;
    update(&arguments.output, &compiled.rust_source(arguments.memory)?)
}

fn write_shims(folder: &Path, compiled: &Compiled) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with("shims_") {
            fs::remove_file(entry.path())?;
        }
    }
    let mut files = compiled.c_files().into_iter().enumerate();
    files.try_for_each(|(n, file)| fs::write(folder.join(format!("shims_{n}.c")), file.text()))
}

/// Writes `text` unless the file has it already, so that what depends on the file is not rebuilt.
pub(super) fn update(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| Output::create(path)?.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}
