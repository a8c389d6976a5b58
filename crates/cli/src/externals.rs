//! The application's own externals: building its C for the simulator, and checking that a
//! firmware defines them all.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, anyhow, ensure};
use ocaml_riot_compiler::Compiled;
use ocaml_riot_sim::Foreign;

use crate::interrupt::Transient;
use crate::{module, stubs, tool};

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

fn reached(compiled: &Compiled) -> impl Iterator<Item = &str> {
    compiled.foreign().flatten().map(|(name, _)| name)
}

/// Builds the C files in `folder` for the host, as far as they need nothing of RIOT.
pub fn for_simulator(folder: &Path, compiled: &Compiled) -> Result<Foreign> {
    if reached(compiled).next().is_none() {
        return Ok(Foreign::unreached(compiled.foreign().count()));
    }
    let scratch = Transient::folder()?;
    fs::create_dir(scratch.path().join("caml"))?;
    for (name, content) in module::FILES {
        let name = name.strip_prefix("pkg/ocaml_vm/").unwrap_or_default();
        let name = name.strip_prefix("include/").unwrap_or(name);
        if name.starts_with("externals") || name.starts_with("caml/") {
            fs::write(scratch.path().join(name), content)?;
        }
    }
    let cc = || {
        let mut cc = Command::new(
            env::var_os("CC")
                .filter(|cc| !cc.is_empty())
                .unwrap_or("cc".into()),
        );
        cc.args(["-fPIC", "-O1", "-g", "-fwrapv", "-I"])
            .arg(scratch.path());
        cc
    };
    let library = scratch.path().join("externals.so");
    let mut link = cc();
    link.args(["-shared", "-o"])
        .arg(&library)
        .args(c_files(scratch.path()));
    let mut refusals = String::new();
    for (index, file) in c_files(folder).iter().enumerate() {
        let object = scratch.path().join(format!("{index}.o"));
        let output = tool::output(
            cc().args(["-c", "-o"])
                .arg(&object)
                .arg(Path::new(".").join(file)),
        )?;
        if output.status.success() {
            link.arg(object);
        } else {
            refusals += &String::from_utf8_lossy(&output.stderr);
        }
    }
    tool::run(link.arg("-lm"))?;
    stubs::check(compiled, &stubs::in_object(&library))?;
    Foreign::load(&library, compiled.foreign()).map_err(|cause| {
        let cause = cause.replace(&format!("{}: ", library.display()), "");
        anyhow!(
            "the simulator cannot run the program's externals: {cause}\n{refusals}\
             help: it runs those of the application's C files that need nothing of RIOT, and no Rust; \
             for others, use `make BOARD=native all term`"
        )
    })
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
