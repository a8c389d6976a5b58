//! The stock toplevel, with the host library and an application's modules loaded.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::names::{module_of, sources_in};
use super::sources::Sources;
use super::{Ocaml, hosted, library};
use crate::cache::{self, Shelf};
use crate::tool;

const PROMPT: &str = include_str!("../../host-lib/prompt.ml");
const MODULES: &str = "application.cma";

impl Ocaml {
    /// `ocaml` with all but the `main.ml` of the application in `folder`. Also gives a file for its
    /// `-init`, with which handlers run at the prompt.
    pub(crate) fn toplevel(
        &self,
        folder: &Path,
        packages: &[String],
    ) -> Result<(Command, PathBuf)> {
        self.check_setting()?;
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
        let (configuration, major) = self.configuration()?;
        let mut ocaml = self.beside("ocaml");
        ocaml.args(["-short-paths", "-I", "+compiler-libs"]);
        if folder.join("dune-project").is_file() {
            let mut dune = self.beside("dune");
            let directives = tool::run(dune.current_dir(folder).args(["top", "--root", "."]))?;
            ensure!(
                directives.contains(library::ARCHIVE),
                "no library of {} uses {}\nhelp: give it the folder riot/ that `new --dune` makes",
                folder.display(),
                library::PACKAGE
            );
            let init = directives + PROMPT;
            let entry = shelved(&init, |entry| Ok(fs::write(entry.join("init.ml"), &init)?))?;
            return Ok((ocaml, entry.join("init.ml")));
        }

        let files = hosted::sources(major)?;
        let riot = cache::checked_entry("riot-host", (&files, PROMPT, configuration), |entry| {
            library::archive(self, &files, entry)?;
            Ok(fs::write(entry.join("init"), PROMPT)?)
        })?;
        let packages = self.package_arguments(packages)?;
        ocaml.args(["-I", "+unix", "unix.cma", "-I"]).arg(&riot);
        ocaml.arg(library::ARCHIVE).args(&packages);
        // A folder without sources gives the bare library.
        let mut modules = sources_in(folder).unwrap_or_default();
        modules.retain(|file| module_of(file) != "Main");
        if !modules.is_empty() {
            let texts = modules
                .iter()
                .map(fs::read)
                .collect::<Result<Vec<_>, _>>()?;
            let entry = shelved((&modules, texts, &riot, stamped(&packages)), |entry| {
                let mut ocamlc = self.compiler();
                ocamlc.args(["-a", "-o", MODULES, "-I"]).arg(&riot);
                ocamlc.args(packages.iter().filter(|it| !it.ends_with(".cma")));
                eprint!("{}", Sources::copy(self, &modules, entry)?.compile(ocamlc)?);
                Ok(())
            })?;
            ocaml.arg("-I").arg(entry).arg(MODULES);
        }
        Ok((ocaml, riot.join("init")))
    }
}

/// Each path with the time of its last change.
fn stamped(paths: &[String]) -> impl std::hash::Hash {
    let changed = |path| fs::metadata(path).and_then(|it| it.modified()).ok();
    Vec::from_iter(paths.iter().map(|path| (path, changed(path))))
}

/// A folder that outlasts this process, since the toplevel takes its place.
fn shelved(
    inputs: impl std::hash::Hash,
    make: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let shelf = Shelf::lock("toplevel")?;
    let entry = shelf.entry(inputs, make)?;
    shelf.prune(10, Duration::from_secs(86_400))?;
    Ok(entry)
}
