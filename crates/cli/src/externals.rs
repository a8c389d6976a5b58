//! The application's own externals: finding its C, and checking that a firmware defines them all.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ocaml_riot_compiler::Compiled;
use ocaml_riot_compiler::shim::Shim;

use crate::stubs;

/// The C files of an application's folder.
pub(crate) fn c_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let is_c = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "c");
    paths
        .filter(is_c)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// Whether `folder` is an application that has C or Rust of its own.
pub fn are_possible(folder: &Path) -> bool {
    folder.join("Cargo.toml").is_file() || !c_files(folder).is_empty()
}

/// Those that are written by hand.
fn reached(compiled: &Compiled) -> impl Iterator<Item = &'static str> {
    let names = compiled.foreign().flatten().map(|(name, _)| name);
    names.filter(|name| Shim::parse(name).is_none())
}

/// Fails unless `symbols`, which is what `nm -P` lists for a firmware's objects, has every external.
pub fn check(compiled: &Compiled, symbols: &str) -> Result<()> {
    let is_defined = |name: &str| {
        symbols.lines().any(|line| matches!(line.split(' ').collect::<Vec<_>>()[..], [symbol, "T" | "W", ..] if symbol == name))
    };
    let missing: Vec<_> = reached(compiled).filter(|name| !is_defined(name)).collect();
    ensure!(
        missing.is_empty(),
        "the program uses externals that nothing defines: {}\n\
         help: correct the name, or define the function in a C file beside main.ml",
        missing.join(", ")
    );
    stubs::check(compiled, &stubs::in_symbols(compiled, symbols))
}
