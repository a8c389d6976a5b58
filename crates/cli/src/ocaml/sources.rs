//! A set of source files in a scratch folder: copied, generated, ordered and compiled.
//!
//! The tools see bare file names, and their messages get the user's paths back.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::names::{extension, module_of};
use super::{Ocaml, Rejected, library};
use crate::interrupt::Transient;
use crate::tool;

/// A file in the scratch folder.
struct Source {
    name: String,
    /// The user's file that it was copied or generated from.
    origin: PathBuf,
    /// The name of the copy of that file.
    copy: String,
    /// The modules that it refers to.
    mentions: BTreeSet<String>,
}

impl Source {
    fn module(&self) -> String {
        module_of(&self.origin)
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
        ensure!(
            !sources.files.iter().all(Source::is_interface),
            "there are only interfaces, and nothing to run\nhelp: an application is a folder with a main.ml"
        );
        sources.find_mentions(ocaml)?;
        Ok(sources)
    }

    /// Whether the sources refer to `module` without defining it.
    pub fn mention(&self, module: &str) -> bool {
        self.files.iter().any(|file| file.mentions.contains(module)) && !self.define(module)
    }

    fn define(&self, module: &str) -> bool {
        self.files.iter().any(|file| file.module() == module)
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
        let name = &self.copied_name(origin);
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
                copy: name.display().to_string(),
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
            ensure!(
                !name.to_string_lossy().starts_with('-'),
                "{generator} would take {} for an option\nhelp: rename it",
                origin.display()
            );
            let (_, warnings) = self.run(ocaml.beside(generator).arg(name))?;
            self.warnings += &warnings;
        }
        Ok(())
    }

    /// OCaml's tools know extensions in lower case only, and do not pair `Foo.ml` with `foo.mli`.
    fn copied_name(&self, origin: &Path) -> PathBuf {
        let partner = self
            .files
            .iter()
            .find(|file| file.module() == module_of(origin));
        let model = partner.map_or(origin, |file| Path::new(&file.name));
        Path::new(model.file_name().unwrap_or_default()).with_extension(extension(origin))
    }

    fn find_mentions(&mut self, ocaml: &Ocaml) -> Result<()> {
        let mut ocamldep = ocaml.ocamlc();
        ocamldep.args(["-depend", "-modules"]);
        // Knowing what `open Riot` brings, it does not take `Timer` for the user's `timer.ml`.
        let map = Transient::folder()?;
        if !self.define(library::MODULE) {
            let interface = map.path().join("riot.mli");
            fs::write(&interface, library::interface())?;
            ocamldep.arg("-map").arg(interface);
        }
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
        for Source { origin, copy, .. } in &self.files {
            let path = format!("File \"{}\"", origin.display());
            messages = messages.replace(&format!("File \"{copy}\""), &path);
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
