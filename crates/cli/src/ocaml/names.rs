//! Which files are OCaml sources, and which modules they define.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// Whether `path` is named like an OCaml source.
pub(crate) fn is_source(path: &Path) -> bool {
    matches!(&*extension(path), "ml" | "mli" | "mll" | "mly")
}

/// The sources in `folder` by name, except that `main.ml`, which may never return, comes last.
pub(crate) fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?
    {
        let entry = entry?;
        // Editors and macOS leave hidden companions such as `.#main.ml` and `._main.ml`.
        if is_source(&entry.path()) && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            files.push(entry.path());
        }
    }
    ensure!(
        !files.is_empty(),
        "{} has no OCaml sources\nhelp: an application is a folder with a main.ml",
        folder.display()
    );
    let is_main = |file: &Path| module_of(file).eq_ignore_ascii_case("main");
    files.sort_by_key(|file| (is_main(file), file.clone()));
    Ok(files)
}

/// The module that the source at `path` defines.
pub(super) fn module_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut module = name.split('.').next().unwrap_or_default().to_owned();
    if let Some(initial) = module.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    module
}

/// In lower case.
pub(super) fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}
