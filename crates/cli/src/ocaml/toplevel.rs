//! The stock toplevel or utop, with the host library and an application's modules loaded.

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
const UTOP_PROMPT: &str = include_str!("../../host-lib/prompt_utop.ml");
const COPY_TOPLOOP: &str = include_str!("../../host-lib/copy_toploop.ml");
const MODULES: &str = "application.cma";
/// Loaded again, these would have a second state, and exceptions that the first cannot catch.
const IN_UTOP: [&str; 4] = ["unix.cma", "threads.cma", "lwt.cma", "lwt_unix.cma"];

impl Ocaml {
    /// utop, if it is installed for this version of OCaml. Handlers need Lwt's interfaces there,
    /// which Debian packs apart.
    fn utop(&self, configuration: &str) -> Option<Command> {
        let version = configuration
            .lines()
            .find_map(|it| it.strip_prefix("version:"))?;
        let said = tool::run(self.beside("utop").arg("-version")).ok()?;
        let lwt = tool::run(self.beside("ocamlfind").args(["query", "lwt", "lwt.unix"])).ok()?;
        let has_lwt = lwt
            .lines()
            .any(|it| Path::new(it).join("lwt_unix.cmi").is_file());
        let mut utop = self.beside("utop");
        utop.args(lwt.lines().flat_map(|folder| ["-I", folder]));
        (has_lwt && said.trim_end().ends_with(version)).then_some(utop)
    }

    /// The stock toplevel, which finds `Toploop` but none of the compiler's other modules.
    fn stock_toplevel(&self, configuration: &str) -> Result<Command> {
        let toploop = cache::checked_entry("toploop", (COPY_TOPLOOP, configuration), |entry| {
            let stdlib = tool::run(self.ocamlc().arg("-where"))?;
            let folder = Path::new(stdlib.trim_end()).join("compiler-libs");
            fs::write(entry.join("copy"), COPY_TOPLOOP)?;
            tool::run(
                self.beside("ocaml")
                    .current_dir(entry)
                    .arg("./copy")
                    .arg(folder),
            )
            .map(drop)
        })?;
        let mut ocaml = self.beside("ocaml");
        ocaml.args(["-short-paths", "-I"]).arg(toploop);
        Ok(ocaml)
    }

    /// A toplevel with all but the `main.ml` of the application in `folder`. Also gives a file for its
    /// `-init`, with which handlers run at the prompt.
    pub(crate) fn toplevel(
        &self,
        folder: &Path,
        packages: &[String],
        prefers_utop: bool,
    ) -> Result<(Command, PathBuf)> {
        self.check_setting()?;
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
        let (configuration, major) = self.configuration()?;
        let (mut ocaml, prompt, linked) = match prefers_utop.then(|| self.utop(&configuration)) {
            Some(Some(utop)) => (utop, UTOP_PROMPT, &IN_UTOP[..]),
            _ => (self.stock_toplevel(&configuration)?, PROMPT, &[][..]),
        };
        let is_wanted = |path: &&str| !linked.iter().any(|it| Path::new(path).ends_with(it));
        let init = |text: &str| {
            shelved(text, |entry| Ok(fs::write(entry.join("init.ml"), text)?))
                .map(|entry| entry.join("init.ml"))
        };
        if folder.join("dune-project").is_file() {
            let mut dune = self.beside("dune");
            let directives = tool::run(dune.current_dir(folder).args(["top", "--root", "."]))?;
            ensure!(
                directives.contains(library::ARCHIVE),
                "no library of {} uses {}\nhelp: give it the folder riot/ that `new --dune` makes",
                folder.display(),
                library::PACKAGE
            );
            let lines = directives
                .lines()
                .filter(|line| is_wanted(&line.trim_end_matches("\";;")));
            let lines = Vec::from_iter(lines.chain([prompt]));
            return Ok((ocaml, init(&lines.join("\n"))?));
        }

        let files = hosted::sources(major)?;
        let riot = cache::checked_entry("riot-host", (&files, configuration), |entry| {
            library::archive(self, &files, entry)
        })?;
        let packages = self.package_arguments(packages)?;
        let arguments = ["-I", "+unix", "unix.cma", library::ARCHIVE].into_iter();
        let arguments = arguments.chain(packages.iter().map(String::as_str));
        ocaml.arg("-I").arg(&riot).args(arguments.filter(is_wanted));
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
        Ok((ocaml, init(prompt)?))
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
