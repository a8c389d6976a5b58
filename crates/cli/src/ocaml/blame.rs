//! Which library has brought in something that a board cannot run.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Ocaml;
use super::names::module_of;
use crate::tool;

/// The packages that come with OCaml. They are what is brought in, or have common names for their modules.
const DISTRIBUTION: [&str; 6] = [
    "unix",
    "str",
    "threads",
    "dynlink",
    "compiler-libs",
    "ocamldoc",
];

impl Ocaml {
    /// A sentence on the modules of a `trail`, outermost first. The program's own are in `folders`.
    pub fn blame(&self, trail: &[String], folders: &[PathBuf]) -> Option<String> {
        let is_own = |module: &&String| {
            let mut folders = folders.iter().map(|folder| Path::new(".").join(folder));
            folders.any(|folder| file_of(module, "ml", &folder, 1).is_some())
        };
        let mut others = trail.iter().filter(|module| !is_own(module)).peekable();
        others.peek()?;
        let roots = tool::run(self.beside("ocamlfind").args(["printconf", "path"]));
        let roots = roots.unwrap_or_default();
        let library = others.find_map(|module| roots.lines().find_map(|it| package(module, it)));
        let way = trail.join(" → ").replace("Dune__exe__", "");
        match library {
            Some(library) => Some(format!("the library {library} brings it in: {way}")),
            None => (trail.len() > 1).then(|| format!("these modules bring it in: {way}")),
        }
    }
}

/// The findlib package below `root` that has `module`.
fn package(module: &str, root: &str) -> Option<String> {
    let interface = file_of(module, "cmi", Path::new(root), 3)?;
    let folder = interface.parent()?.strip_prefix(root).ok()?.iter().next()?;
    let name = folder.to_str()?;
    (!DISTRIBUTION.contains(&name)).then(|| name.to_owned())
}

fn file_of(module: &str, extension: &str, folder: &Path, depth: usize) -> Option<PathBuf> {
    let entries = WalkDir::new(folder).max_depth(depth).into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).find(|path| {
        path.extension().is_some_and(|it| it == extension) && module_of(path) == module
    })
}
