//! Drives the user's own OCaml installation, from sources to a stock bytecode executable.
//!
//! Sources are copied to a scratch folder and compiled there under their bare names. So nothing is
//! written beside them, stale `.cmi` files there are never read, and the executable does not depend
//! on where they are kept.

mod advice;
mod blame;
mod dune;
pub(crate) mod hosted;
mod installation;
mod library;
mod names;
mod sources;
mod toplevel;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs, path};

use anyhow::{Context, Result};

pub(crate) use self::names::{is_source, sources_in};
use self::sources::Sources;
use crate::interrupt::Transient;
use crate::tool;

/// Externals are resolved by our compiler, after dead code is gone, not by `ocamlrun`'s table.
const LINK_FLAGS: [&str; 2] = ["-no-check-prims", "-noautolink"];

/// An OCaml installation, known by its `ocamlc`.
#[derive(Clone, Debug)]
pub struct Ocaml {
    ocamlc: PathBuf,
    /// The value of `OCAMLC`, if that chose it.
    setting: Option<OsString>,
    denies_warnings: bool,
}

/// What one of OCaml's tools said when it refused the sources. It is shown as it stands.
#[derive(Debug)]
pub struct Rejected(pub String);

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.trim_end())
    }
}

impl std::error::Error for Rejected {}

/// A bytecode executable, and what is known of its making.
#[derive(Debug, Default)]
pub struct Executable {
    pub bytes: Vec<u8>,
    /// The folders that the file names in its debug information are relative to.
    pub source_folders: Vec<PathBuf>,
    /// The OCaml compiler's warnings.
    pub warnings: String,
}

impl Ocaml {
    /// The installation that `OCAMLC` names, or else the one on the `PATH`.
    pub fn from_environment() -> Self {
        let setting = env::var_os("OCAMLC").filter(|name| !name.is_empty());
        let ocaml = Self::at(setting.clone().unwrap_or_else(|| "ocamlc".into()));
        Self { setting, ..ocaml }
    }

    /// The installation of `ocamlc`, which is a path or a name to look for on the `PATH`.
    pub fn at(ocamlc: impl Into<PathBuf>) -> Self {
        let mut ocamlc = ocamlc.into();
        // It will run in another folder.
        if ocamlc.components().count() > 1 {
            ocamlc = path::absolute(&ocamlc).unwrap_or(ocamlc);
        }
        Self {
            ocamlc,
            setting: None,
            denies_warnings: false,
        }
    }

    /// Makes every warning that dune has on during development an error, in the library too.
    pub fn denying_warnings(self) -> Self {
        Self {
            denies_warnings: true,
            ..self
        }
    }

    /// `ocamlc` with the options for compiling.
    fn compiler(&self) -> Command {
        let mut ocamlc = self.ocamlc();
        ocamlc.arg("-g");
        if self.denies_warnings {
            ocamlc.args(["-w", "@a-4-40-41-42-44-45-48-70", "-strict-sequence"]);
        }
        // This warning objects to file names such as `my-app.ml`.
        ocamlc.args(["-w", "-24"]);
        ocamlc
    }

    /// Compiles `files` in the order of their dependencies, and links them with the findlib
    /// `packages` and, if they mention it, the `Riot` library.
    pub fn compile(&self, files: &[PathBuf], packages: &[String]) -> Result<Executable> {
        self.check_setting()?;
        self.link(files, packages).map_err(|mut error| {
            if let Some(Rejected(message)) = error.downcast_mut()
                && let Some(remedy) = advice::for_rejection(self, files, message)
            {
                *message += &format!("help: {remedy}");
            }
            error
        })
    }

    fn link(&self, files: &[PathBuf], packages: &[String]) -> Result<Executable> {
        let scratch = Transient::folder()?;
        let sources = Sources::copy(self, files, scratch.path())?;
        let mut ocamlc = self.compiler();
        ocamlc.args(["-o", "program.bc"]).args(LINK_FLAGS);
        let names_library = packages.iter().any(|name| name == library::PACKAGE);
        if names_library || sources.mention(library::MODULE) {
            let library = library::install(self)?.join(library::PACKAGE);
            ocamlc.arg("-I").arg(library).arg(library::ARCHIVE);
        }
        ocamlc.args(self.package_arguments(packages)?);
        let warnings = sources.compile(ocamlc)?;
        let folders = files.iter().filter_map(|file| file.parent());
        Ok(Executable {
            bytes: fs::read(scratch.path().join("program.bc"))?,
            source_folders: folders.map(Path::to_owned).collect(),
            warnings,
        })
    }

    /// The folders that hold the sources of the Stdlib and of the `Riot` library, if they can be had.
    pub fn library_folders(&self) -> impl Iterator<Item = PathBuf> {
        let stdlib = tool::run(self.ocamlc().arg("-where")).map(|line| line.trim_end().into());
        let riot = self.check_setting().and_then(|()| library::install(self));
        let riot = riot.map(|folder| folder.join(library::PACKAGE));
        stdlib.into_iter().chain(riot)
    }

    /// A `.merlin` file, which tells an editor where the `Riot` library and `packages` are.
    pub(crate) fn merlin(&self, packages: &[String]) -> Result<String> {
        self.check_setting()?;
        let library = library::install(self)?.join(library::PACKAGE);
        let packages = packages.iter().filter(|name| *name != library::PACKAGE);
        let packages: String = packages.map(|name| format!("PKG {name}\n")).collect();
        Ok(format!(
            "B {0}\nS {0}\nFLG -short-paths\n{packages}",
            library.display()
        ))
    }

    /// The folders and archives of `packages` and of all that they require, in link order.
    fn package_arguments(&self, packages: &[String]) -> Result<Vec<String>> {
        let packages = packages.iter().filter(|name| *name != library::PACKAGE);
        if packages.clone().next().is_none() {
            return Ok(Vec::new());
        }
        let mut arguments = Vec::new();
        for format in ["-I\n%d", "%+a"] {
            let mut query = self.beside("ocamlfind");
            query.args(["query", "-r", "-predicates", "byte", "-format", format]);
            let lines = tool::run(query.args(packages.clone()))?;
            arguments.extend(
                lines
                    .lines()
                    .filter(|line| !line.is_empty())
                    .map(String::from),
            );
        }
        Ok(arguments)
    }

    /// What `ocamlc -config` prints, which tells installations apart, and the major version.
    fn configuration(&self) -> Result<(String, u32)> {
        let configuration = tool::run(self.ocamlc().arg("-config"))?;
        let major = configuration
            .lines()
            .find_map(|line| {
                line.strip_prefix("version: ")?
                    .split('.')
                    .next()?
                    .parse()
                    .ok()
            })
            .with_context(|| format!("{} is not an OCaml compiler", self.ocamlc.display()))?;
        Ok((configuration, major))
    }

    fn ocamlc(&self) -> Command {
        Command::new(&self.ocamlc)
    }

    /// The installation's own `tool` if it has one, or else the one on the `PATH`.
    fn beside(&self, tool: &str) -> Command {
        let own = self.ocamlc.with_file_name(tool);
        Command::new(if own.is_file() { own } else { tool.into() })
    }
}
