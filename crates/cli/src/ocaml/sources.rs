//! A set of source files in a scratch folder: copied, generated, ordered and compiled.
//!
//! The tools see bare file names, and their messages get the user's paths back.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::{Ocaml, Rejected};
use crate::tool;

/// Whether `path` is named like something that [`Sources`] can compile.
pub(crate) fn is_source(path: &Path) -> bool {
    matches!(&*extension(path), "ml" | "mli" | "mll" | "mly")
}

fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// The name of the copy of `origin`. OCaml's tools know extensions in lower case only.
fn copied_name(origin: &Path) -> PathBuf {
    Path::new(origin.file_name().unwrap_or_default()).with_extension(extension(origin))
}

/// A file in the scratch folder.
struct Source {
    name: String,
    /// The user's file that it was copied or generated from.
    origin: PathBuf,
    /// The modules that it refers to.
    mentions: BTreeSet<String>,
}

impl Source {
    fn module(&self) -> String {
        let mut module = self.name.split('.').next().unwrap_or_default().to_owned();
        if let Some(initial) = module.get_mut(..1) {
            initial.make_ascii_uppercase();
        }
        module
    }

    fn is_interface(&self) -> bool {
        self.name.ends_with(".mli")
    }

    /// With the flag, a name that begins with a hyphen is not taken for an option.
    fn arguments(&self) -> [&str; 2] {
        [
            if self.is_interface() {
                "-intf"
            } else {
                "-impl"
            },
            &self.name,
        ]
    }
}

pub(super) struct Sources<'a> {
    folder: &'a Path,
    /// Implementations and interfaces, in the order in which they were given.
    files: Vec<Source>,
    /// What `ocamllex` and `ocamlyacc` had to say.
    warnings: String,
}

impl<'a> Sources<'a> {
    /// Copies `files` to `folder`, each implementation with the interface that lies beside it.
    pub fn copy(ocaml: &Ocaml, files: &[PathBuf], folder: &'a Path) -> Result<Self> {
        let mut sources = Self {
            folder,
            files: Vec::new(),
            warnings: String::new(),
        };
        for file in files {
            sources.add(ocaml, file)?;
            let interface = file.with_extension("mli");
            if interface.is_file() {
                sources.add(ocaml, &interface)?;
            }
        }
        sources.find_mentions(ocaml)?;
        Ok(sources)
    }

    /// Whether the sources refer to `module` without defining it.
    pub fn mention(&self, module: &str) -> bool {
        self.files.iter().any(|file| file.mentions.contains(module))
            && self.files.iter().all(|file| file.module() != module)
    }

    /// Runs `ocamlc` on all files, and returns its warnings.
    pub fn compile(&self, mut ocamlc: Command) -> Result<String> {
        let mut order = Vec::new();
        for index in 0..self.files.len() {
            self.place(index, &mut Vec::new(), &mut order)?;
        }
        ocamlc.args(
            order
                .iter()
                .flat_map(|&index| self.files[index].arguments()),
        );
        Ok(self.warnings.clone() + &self.run(&mut ocamlc)?.1)
    }

    fn add(&mut self, ocaml: &Ocaml, origin: &Path) -> Result<()> {
        if self.files.iter().any(|file| file.origin == origin) {
            return Ok(());
        }
        let name = &copied_name(origin);
        let text = fs::read(origin).with_context(|| format!("cannot read {}", origin.display()))?;
        // Some editors begin a file with a byte-order mark, which OCaml's lexer refuses.
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        fs::write(self.folder.join(name), text)?;

        let (generator, products): (_, &[&str]) = match &*extension(origin) {
            "mll" => (Some("ocamllex"), &["ml"]),
            "mly" => (Some("ocamlyacc"), &["mli", "ml"]),
            "mli" => (None, &["mli"]),
            _ => (None, &["ml"]),
        };
        for product in products {
            let source = Source {
                name: name.with_extension(product).display().to_string(),
                origin: origin.to_owned(),
                mentions: BTreeSet::new(),
            };
            let key = |file: &Source| (file.module(), file.is_interface());
            if let Some(other) = self.files.iter().find(|file| key(file) == key(&source)) {
                bail!(
                    "{} and {} both define the module {}\nhelp: rename or remove one of them",
                    other.origin.display(),
                    origin.display(),
                    source.module()
                );
            }
            self.files.push(source);
        }
        if let Some(generator) = generator {
            let (_, warnings) = self.run(ocaml.beside(generator).arg(name))?;
            self.warnings += &warnings;
        }
        Ok(())
    }

    fn find_mentions(&mut self, ocaml: &Ocaml) -> Result<()> {
        let mut ocamldep = ocaml.ocamlc();
        ocamldep.args(["-depend", "-modules"]);
        ocamldep.args(self.files.iter().flat_map(Source::arguments));
        let (lines, _) = self.run(&mut ocamldep)?;
        for (name, modules) in lines.lines().filter_map(|line| line.rsplit_once(':')) {
            let name = name.replace("\\ ", " ");
            if let Some(file) = self.files.iter_mut().find(|file| file.name == name) {
                file.mentions = modules.split_whitespace().map(String::from).collect();
            }
        }
        Ok(())
    }

    /// Appends file `index` to `order`, after all that it needs. `path` is what is waiting for it.
    fn place(&self, index: usize, path: &mut Vec<usize>, order: &mut Vec<usize>) -> Result<()> {
        if order.contains(&index) {
            return Ok(());
        }
        let cycle = path.iter().skip_while(|&&waiting| waiting != index);
        let cycle: Vec<_> = cycle
            .map(|&i| self.files[i].origin.display().to_string())
            .collect();
        ensure!(
            cycle.is_empty(),
            "these files depend on each other in a circle: {}\n\
             help: move what they share into a module of its own",
            cycle.join(", ")
        );
        path.push(index);
        for other in 0..self.files.len() {
            if self.needs(&self.files[index], &self.files[other]) {
                self.place(other, path, order)?;
            }
        }
        path.pop();
        order.push(index);
        Ok(())
    }

    fn needs(&self, file: &Source, other: &Source) -> bool {
        let module = other.module();
        if module == file.module() {
            // A `queue.ml` that mentions `Queue` means the Stdlib's.
            return other.is_interface() && !file.is_interface();
        }
        // An interface needs only types, so it can precede an implementation that has its own.
        let has_interface = || {
            self.files
                .iter()
                .any(|f| f.is_interface() && f.module() == module)
        };
        file.mentions.contains(&module)
            && (!file.is_interface() || other.is_interface() || !has_interface())
    }

    /// Runs one of OCaml's tools in the scratch folder, for its output and its warnings.
    fn run(&self, command: &mut Command) -> Result<(String, String)> {
        let output = tool::output(command.current_dir(self.folder))?;
        let mut messages = String::from_utf8_lossy(&output.stderr).into_owned();
        for origin in self.files.iter().map(|file| &file.origin) {
            let name = copied_name(origin).display().to_string();
            let path = format!("File \"{}\"", origin.display());
            messages = messages.replace(&format!("File \"{name}\""), &path);
        }
        if output.status.success() {
            return Ok((
                String::from_utf8_lossy(&output.stdout).into_owned(),
                messages,
            ));
        }
        let program = command.get_program().display();
        ensure!(!messages.is_empty(), "{program} failed ({})", output.status);
        Err(Rejected(messages).into())
    }
}
