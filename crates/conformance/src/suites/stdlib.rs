//! That every module of the Stdlib is used on run-time input.
//!
//! The flow analysis sees the Stdlib's code like any other, `Obj.magic` included. A case without
//! input tests little of that, because it is run at build time.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, ensure};
use libtest_mimic::Completion;
use ocaml_riot::tool;
use xtask::files;
use xtask::toolchains::Version;

use crate::outcome::Outcome;
use crate::program::{Program, host_tool};
use crate::simulator::{SECONDS, Simulator};
use crate::suites::{Length, Suite, WITH_RUNTIME, cases};

const MEMORY: u32 = 4 << 20;

/// The cases in `tests/cases/VERSION`, which use modules that no other tested version has.
fn own_cases(version: Version) -> Vec<PathBuf> {
    let folder = xtask::root().join(format!("tests/cases/{version}"));
    let mut paths = files(&folder).unwrap_or_default();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ml"));
    paths
}

fn stdlib_modules(version: Version) -> Result<Vec<String>> {
    let folder = tool::run(Command::new(host_tool(version, "ocamlc")?).arg("-where"))?;
    let module = |path: &PathBuf| {
        let name = path.file_name()?.to_str()?;
        Some(name.strip_prefix("stdlib__")?.strip_suffix(".cmi")?.into())
    };
    Ok(files(Path::new(folder.trim()))?
        .iter()
        .filter_map(module)
        .collect())
}

/// The modules that `programs` name outside their comments and strings, as `ocamldep` finds them.
fn used_modules(version: Version, programs: &[Program]) -> Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    let mut ocamldep = Command::new(host_tool(version, "ocamldep")?);
    ocamldep.current_dir(&folder).arg("-modules");
    for (name, text) in programs.iter().flat_map(|program| &program.sources) {
        fs::write(folder.path().join(name), text)?;
        ocamldep.arg(name);
    }
    Ok(tool::run(&mut ocamldep)?
        .split_whitespace()
        .map(String::from)
        .collect())
}

fn every_module_has_a_case(version: Version) -> Result<()> {
    let common = cases::all()?
        .into_iter()
        .filter(|case| case.name.starts_with("cases/"));
    let mut programs: Vec<Program> = common.map(|case| case.program).collect();
    for path in own_cases(version) {
        programs.push(Program::read(version, &path)?);
    }
    programs.retain(|program| program.version == version && !program.stdin.is_empty());
    let (mut modules, used) = (stdlib_modules(version)?, used_modules(version, &programs)?);
    ensure!(!modules.is_empty(), "found no module of the Stdlib");
    modules.retain(|module| !used.contains(module));
    ensure!(
        modules.is_empty(),
        "no case with standard input uses {}\nhelp: add one to tests/cases",
        modules.join(", ")
    );
    Ok(())
}

/// The program in `path`, and its recorded outcome.
fn read(version: Version, path: &Path) -> Result<(Program, Outcome)> {
    let recording = fs::read_to_string(path.with_extension("expected"))?;
    Ok((
        Program::read(version, path)?,
        Outcome::recorded(&recording, "")?,
    ))
}

fn add_own_case(suite: &mut Suite, version: Version, path: PathBuf) {
    let name = format!(
        "cases/{version}/{}",
        path.file_stem().unwrap_or_default().display()
    );
    let path = Arc::new(path);
    let own = path.clone();
    suite.add(format!("stock/{name}"), Length::Quick, move || {
        let (program, expected) = read(version, &own)?;
        program.reference(SECONDS)?.check(&expected)
    });
    let simulate = move |simulator: &Simulator| {
        let (program, expected) = read(version, &path)?;
        simulator
            .check(&program, &expected)
            .map(|()| Completion::Completed)
    };
    suite.add_for_passes(&name, Simulator::with_memory(MEMORY), simulate.clone());
    suite.add_skippable(format!("stress/{name}"), Length::Quick, move || {
        simulate(&Simulator {
            stress: true,
            ..Simulator::with_memory(MEMORY)
        })
    });
}

pub(super) fn add(suite: &mut Suite) {
    for version in WITH_RUNTIME {
        suite.add(format!("stdlib/{version}"), Length::Quick, move || {
            every_module_has_a_case(version)
        });
        for path in own_cases(version) {
            add_own_case(suite, version, path);
        }
    }
}
