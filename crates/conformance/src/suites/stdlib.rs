//! That every module of the Stdlib is used on run-time input.
//!
//! The flow analysis sees the Stdlib's code like any other, `Obj.magic` included. A case without
//! input tests little of that, because it is run at build time.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use ocaml_riot::tool;
use testkit::files;
use testkit::toolchains::Version;

use super::{Length, Suite, WITH_RUNTIME, cases};
use crate::program::{Program, host_tool};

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

pub(super) fn add(suite: &mut Suite) {
    for version in WITH_RUNTIME {
        suite.add(format!("stdlib/{version}"), Length::Quick, move || {
            every_module_has_a_case(version)
        });
    }
}
