//! The `Riot` library, compiled once per user and OCaml installation.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Ocaml;
use super::names::is_source;
use super::sources::Sources;
use crate::interrupt::Transient;
use crate::{cache, module};

pub(super) const MODULE: &str = "Riot";
pub(super) const PACKAGE: &str = "riot-os";
pub(super) const ARCHIVE: &str = "riot.cma";
const META: &str = "archive(byte) = \"riot.cma\"\n";

/// Returns a folder for `OCAMLPATH` that holds the library as the findlib package [`PACKAGE`].
pub(super) fn install(ocaml: &Ocaml) -> Result<PathBuf> {
    let (configuration, major) = ocaml.configuration()?;
    let files = sources_for(major);
    cache::checked_entry(
        PACKAGE,
        (&files, META, configuration, ocaml.denies_warnings),
        |entry| {
            let package = entry.join(PACKAGE);
            fs::create_dir(&package)?;
            fs::write(package.join("META"), META)?;
            archive(ocaml, &files, &package)
        },
    )
    .context("cannot build the Riot library")
}

/// Compiles `files`, which are names and contents, to [`ARCHIVE`] in `folder`.
pub(super) fn archive(
    ocaml: &Ocaml,
    files: &BTreeMap<&str, impl AsRef<[u8]>>,
    folder: &Path,
) -> Result<()> {
    let scratch = Transient::folder()?;
    let mut paths = Vec::new();
    for (name, content) in files {
        let path = scratch.path().join(name);
        fs::write(&path, content)?;
        paths.push(path);
    }
    let mut ocamlc = ocaml.compiler();
    ocamlc.args([
        "-bin-annot",
        "-no-alias-deps",
        "-I",
        "+unix",
        "-a",
        "-o",
        ARCHIVE,
    ]);
    Sources::copy(ocaml, &paths, folder)?.compile(ocamlc)?;
    Ok(())
}

/// An interface of `Riot` that has only its modules.
pub(super) fn interface() -> String {
    let source = String::from_utf8_lossy(module::file("ocaml-lib/riot.ml"));
    let lines = source.split_inclusive('\n');
    lines.filter(|line| line.starts_with("module ")).collect()
}

/// Whether there is a `Riot.{name}`.
pub(super) fn has_module(name: &str) -> bool {
    interface().contains(&format!("module {name} = "))
}

/// The sources in `ocaml-lib`, and those in its folder for this version of OCaml.
pub(super) fn sources_for(major: u32) -> BTreeMap<&'static str, &'static [u8]> {
    let versioned = format!("ocaml-lib/ocaml{}/", major.clamp(4, 5));
    let mut files = BTreeMap::new();
    for folder in ["ocaml-lib/", &versioned] {
        files.extend(module::FILES.iter().filter_map(|&(path, content)| {
            let name = path.strip_prefix(folder)?;
            (!name.contains('/') && is_source(Path::new(name))).then_some((name, content))
        }));
    }
    files
}
