//! Large programs that others wrote: OCaml's own compiler, and ocamlgraph with its tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ocaml_riot::tool;
use testkit::toolchains::{self, Toolchain, Version};

use super::{Length, Suite};
use crate::outcome::Outcome;
use crate::program::Program;
use crate::simulator::Simulator;

/// Debian builds the libraries for this version. Later compilers also need zstd to read a `.cmi`.
const VERSION: Version = Version::V4_13;
const SECONDS: u32 = 600;

/// What ocamlgraph's `dune test` runs, less `dot`, which needs a command line.
const OCAMLGRAPH_TESTS: [&str; 10] = [
    "basic",
    "check",
    "strat",
    "test_bf",
    "test_chaotic",
    "test_components",
    "test_fixpoint",
    "test_johnson",
    "test_topsort",
    "test_wto",
];

fn simulator() -> Simulator {
    let mut simulator = Simulator::with_memory(256 << 20);
    simulator.seconds = SECONDS;
    simulator
}

fn success_on_stock(program: &Program) -> Result<Outcome> {
    let outcome = program.reference(SECONDS)?;
    ensure!(outcome.status == 0, "on stock OCaml: {}", outcome.errors());
    Ok(outcome)
}

/// The input of `compile_file.ml`: the Stdlib's interfaces, and then its source file `name`.
fn compiler_input(name: &str) -> Result<Vec<u8>> {
    let mut ocamlc = Command::new(Toolchain::host(VERSION)?.tool("ocamlc"));
    let stdlib = PathBuf::from(tool::run(ocamlc.arg("-where"))?.trim_end());
    let mut files = testkit::files(&stdlib)?;
    files.retain(|file| file.extension() == Some("cmi".as_ref()));
    files.push(stdlib.join(name));
    let mut input = Vec::new();
    for file in files {
        let (name, bytes) = (file.strip_prefix(&stdlib)?.display(), fs::read(&file)?);
        input.extend(format!("{name} {}\n", bytes.len()).bytes().chain(bytes));
    }
    Ok(input)
}

/// The compiler can ask a terminal for its height, which this VM cannot. It does so only in the
/// toplevel, so any primitive whose name is as long can stand in for that one.
fn without_terminal(executable: &Path) -> Result<Vec<u8>> {
    let [missing, stand_in] = [b"\0caml_terminfo_rows\0", b"\0caml_ml_pos_out_64\0"];
    let mut bytes = fs::read(executable)?;
    let start = bytes
        .windows(missing.len())
        .position(|name| name == missing);
    let start = start.context("the executable lists no caml_terminfo_rows")?;
    bytes[start..][..missing.len()].copy_from_slice(stand_in);
    Ok(bytes)
}

/// The `.cmi` and the `.cmo` of `map.ml` are the same to the byte.
fn compiler() -> Result<()> {
    let folder = toolchains::compiler_libs()?;
    let mut program = Program::read(
        VERSION,
        &testkit::root().join("tests/programs/compile_file.ml"),
    )?;
    program.libraries = ["ocamlcommon.cma", "ocamlbytecomp.cma"]
        .map(|name| folder.join(name))
        .into();
    program.stdin = compiler_input("map.ml")?;
    let executable = tempfile::NamedTempFile::new()?;
    fs::write(&executable, without_terminal(&program.bytecode()?)?)?;
    simulator()
        .run_executable(executable.path(), &program.stdin)?
        .check(&success_on_stock(&program)?)
}

fn ocamlgraph(test: &str) -> Result<()> {
    let (archive, tests) = toolchains::ocamlgraph()?;
    let mut program = Program::read(VERSION, &tests.join(format!("{test}.ml")))?;
    program.libraries.push(archive);
    // Its 64-bit build holds ints that no 32-bit runtime can load.
    program.narrow_compiler = true;
    simulator().check(&program, &success_on_stock(&program)?)
}

pub fn add(suite: &mut Suite) {
    suite.add("real/ocamlc".into(), Length::Long, compiler);
    for test in OCAMLGRAPH_TESTS {
        let name = format!("real/ocamlgraph/{test}");
        suite.add(name, Length::Long, move || ocamlgraph(test));
    }
}
