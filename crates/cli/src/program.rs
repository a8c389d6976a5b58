//! What a command line calls PROGRAM: source files, an application's folder, or an executable.

use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::interrupt::Transient;
use crate::makefile;
use crate::ocaml::{Executable, Ocaml, is_source, sources_in};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Program {
    /// OCaml source files, an application's folder, or a bytecode executable
    #[arg(default_value = ".", value_name = "PROGRAM")]
    pub paths: Vec<PathBuf>,
    /// A findlib package to link with the sources [default: the Makefile's OCAML_PACKAGES]
    #[arg(long = "package", value_name = "NAME", value_delimiter = ',')]
    pub packages: Vec<String>,
    /// Where dune keeps its files between builds [default: a temporary folder]
    #[arg(long, value_name = "FOLDER")]
    pub build_dir: Option<PathBuf>,
}

impl Program {
    /// The program that is the one file or folder at `path`.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self {
            paths: vec![path.into()],
            ..Self::default()
        }
    }

    /// The program as a stock bytecode executable, built with `ocaml` unless it is one already.
    pub fn executable(&self, ocaml: &Ocaml) -> Result<Executable> {
        for path in &self.paths {
            fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
        }
        match &self.paths[..] {
            [project] if project.join("dune-project").is_file() => {
                self.refuse_packages("list them under (libraries ...) in its dune file")?;
                let scratch = Transient::folder()?;
                ocaml.dune(project, self.build_dir.as_deref().unwrap_or(scratch.path()))
            }
            [folder] if folder.is_dir() => {
                ocaml.compile(&sources_in(folder)?, &self.all_packages())
            }
            [file] if !is_source(file) => {
                self.refuse_packages("link them when you build it, or give its sources")?;
                Ok(Executable {
                    bytes: fs::read(file)
                        .with_context(|| format!("cannot read {}", file.display()))?,
                    source_folders: vec![".".into(), file.with_file_name("")],
                    warnings: String::new(),
                })
            }
            files => match files.iter().find(|file| !is_source(file)) {
                None => ocaml.compile(files, &self.packages),
                Some(other) => bail!(
                    "{} is not a .ml, .mli, .mll or .mly file\n\
                     help: give source files, or one folder, or one bytecode executable",
                    other.display()
                ),
            },
        }
    }

    /// What the Makefile gives `variable`, if the program is an application's folder.
    pub(crate) fn setting(&self, variable: &str) -> Option<String> {
        match &self.paths[..] {
            [folder] => makefile::setting(folder, variable),
            _ => None,
        }
    }

    /// Those of the command line, or else of the Makefile.
    pub(crate) fn all_packages(&self) -> Vec<String> {
        match self.setting("OCAML_PACKAGES") {
            Some(names) if self.packages.is_empty() => {
                let names = names.split([' ', '\t', ',']).filter(|it| !it.is_empty());
                names.map(String::from).collect()
            }
            _ => self.packages.clone(),
        }
    }

    fn refuse_packages(&self, remedy: &str) -> Result<()> {
        ensure!(
            self.packages.is_empty(),
            "packages cannot be added to {self}\nhelp: {remedy}"
        );
        Ok(())
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self
            .paths
            .iter()
            .map(|path| path.to_string_lossy())
            .collect();
        f.write_str(&names.join(" "))
    }
}
