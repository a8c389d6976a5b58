//! Remedies for the faults that `ocamlc` reports without being able to know their reason.

use std::path::{Path, PathBuf};

use super::names::{module_of, sources_in};
use super::{Ocaml, library};

/// The libraries that come with OCaml and need an operating system or C.
const DESKTOP_ONLY: [&str; 4] = ["Unix", "Thread", "Str", "Dynlink"];

const ENCODING: &str = "save the file as UTF-8 with LF or CRLF line ends, and outside strings and \
    comments keep to ASCII: no accents, curly quotes or no-break spaces";

/// What to do about the `message` with which `files` were rejected, if there is more to say.
pub(super) fn for_rejection(ocaml: &Ocaml, files: &[PathBuf], message: &str) -> Option<String> {
    // Versions of OCaml differ in how they quote names.
    let error = message
        .split_once("\nError: ")?
        .1
        .replace(['"', '`', '\''], "");
    let words: Vec<_> = error.lines().next()?.split(' ').collect();
    match words[..] {
        // What cannot be shown is escaped, as in `(\226)`.
        ["Illegal", "character", shown] if shown.starts_with(r"(\") && shown != r"(\\)" => {
            Some(ENCODING.into())
        }
        ["Invalid", "character" | "encoding", ..] => Some(ENCODING.into()),
        ["Unbound", "module", module] if !module.contains('.') => missing_module(files, module),
        ["Unbound", .., path] => missing_member(ocaml, files, path),
        // The linker's complaint.
        ["Module", ..] | ["No", "implementation", ..] => {
            error.split_whitespace().find_map(desktop_only)
        }
        _ => None,
    }
}

fn desktop_only(module: &str) -> Option<String> {
    DESKTOP_ONLY
        .contains(&module)
        .then(|| format!("a board has no {module}; time, input and concurrency are in Riot"))
}

fn missing_module(files: &[PathBuf], module: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    let is_meant = |file: &PathBuf| module_of(file).replace(|c| !is_plain(c), "_") == module;
    let folder = files
        .first()?
        .parent()
        .filter(|path| *path != Path::new(""));
    let folder = folder.unwrap_or(Path::new("."));
    let neighbours = sources_in(folder).unwrap_or_default();
    let meant = files.iter().chain(&neighbours).find(|file| is_meant(file));
    Some(match meant {
        Some(file) if module_of(file) != module => format!(
            "no module can be named {}; rename {} with `_`, as in {}.ml",
            module_of(file),
            file.display(),
            module.to_lowercase()
        ),
        // A module does not know its own name.
        Some(file) if files.contains(file) => return None,
        Some(file) => format!(
            "{} was not given; name it too, or name the folder `{}` instead of its files",
            file.display(),
            folder.display()
        ),
        None if library::has_module(module) => {
            format!("write Riot.{module}, or begin with `open Riot`")
        }
        None => desktop_only(module).unwrap_or_else(|| {
            "if a library has it, name its findlib package: `--package NAME` for this command, \
             OCAML_PACKAGES in the Makefile"
                .into()
        }),
    })
}

fn missing_member(ocaml: &Ocaml, files: &[PathBuf], path: &str) -> Option<String> {
    let (module, _) = path.split_once('.')?;
    match files.iter().find(|file| module_of(file) == module) {
        Some(file) => library::has_module(module).then(|| {
            format!(
                "after `open Riot`, {module} is Riot.{module} and not {}; rename that file, or leave Riot unopened",
                file.display()
            )
        }),
        None => (path.contains("Fiber.") && ocaml.configuration().is_ok_and(|(_, major)| major < 5))
            .then(|| "Riot.Fiber needs OCaml 5; set OCAMLC to its ocamlc, or use handlers".into()),
    }
}
