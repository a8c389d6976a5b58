//! Applications that are dune projects.

use std::path::Path;
use std::{env, fs, iter, path};

use anyhow::{Context, Result};

use super::{Executable, Ocaml, Rejected, library};
use crate::tool;

/// Where the executable's main module may be, relative to the project.
const MAINS: [&str; 3] = ["main.ml", "bin/main.ml", "src/main.ml"];

impl Ocaml {
    /// Builds the `main.bc` of the dune project in `project`, with dune's own files in `build`.
    pub fn dune(&self, project: &Path, build: &Path) -> Result<Executable> {
        self.check_setting()?;
        let main = MAINS.iter().find(|main| project.join(main).is_file());
        let main = main.with_context(|| {
            format!(
                "the dune project {} has none of {}\n\
                 help: name its executable `main`, or build it yourself and give the .bc file",
                project.display(),
                MAINS.join(", ")
            )
        })?;
        let target = Path::new(main).with_extension("bc");
        fs::create_dir_all(build).with_context(|| format!("cannot create {}", build.display()))?;
        let build = path::absolute(build)?.join("dune");

        let profile = if self.denies_warnings {
            "dev"
        } else {
            "release"
        };
        let mut dune = self.beside("dune");
        dune.current_dir(project);
        // So a project leaves out its host library, and the real one is found.
        dune.env("OCAML_RIOT_FIRMWARE", "1");
        dune.args(["build", "--root", ".", "--profile", profile, "--build-dir"]);
        dune.arg(&build).arg(Path::new(".").join(&target));
        let library = library::install(self)?;
        // Dune takes the first `ocamlc` on the PATH.
        let tools = self.ocamlc.parent().filter(|folder| folder.is_absolute());
        for (variable, first) in [("OCAMLPATH", Some(&*library)), ("PATH", tools)] {
            let Some(first) = first else { continue };
            let rest = env::var_os(variable);
            let all = iter::once(first.to_owned()).chain(rest.iter().flat_map(env::split_paths));
            dune.env(variable, env::join_paths(all)?);
        }

        let output = tool::output(&mut dune)?;
        let mut messages = String::from_utf8_lossy(&output.stderr).into_owned();
        if !output.status.success() {
            if messages.contains("external function") {
                // With `-noautolink` too, a plain `dune build` could not link the host library.
                messages += "help: add (link_flags -no-check-prims) to the executable's stanza";
            } else if messages.contains("Don't know how to build") {
                messages += "help: add (modes byte) to the executable's stanza";
            }
            return Err(Rejected(messages).into());
        }
        Ok(Executable {
            bytes: fs::read(build.join("default").join(target))?,
            source_folders: vec![project.to_owned()],
            warnings: messages,
        })
    }
}
