//! Tells when a program's files have been saved.

use std::fs;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, SystemTime};

use walkdir::{DirEntry, WalkDir};

use crate::ocaml::is_source;
use crate::program::Program;

/// An editor may take so long from emptying a file to filling it.
const SETTLING: Duration = Duration::from_millis(10);

type Stamps = Vec<(PathBuf, SystemTime, u64)>;

fn stamps(program: &Program) -> Stamps {
    let is_input = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_made = ["bin", "_build", "target"].contains(&&*name) && entry.depth() == 1;
        let counts =
            entry.file_type().is_dir() || is_source(entry.path()) || name.starts_with("dune");
        // A dune project may have its sources in `bin`.
        let is_made = is_made && !entry.path().join("dune").exists();
        entry.depth() == 0 || counts && !is_made && !name.starts_with('.')
    };
    let roots = (program.paths.iter()).flat_map(|path| [path.clone(), path.with_extension("mli")]);
    let entries = roots.flat_map(|root| WalkDir::new(root).into_iter().filter_entry(is_input));
    let stamp = |entry: DirEntry| {
        let found = fs::metadata(entry.path())
            .ok()
            .filter(fs::Metadata::is_file)?;
        Some((entry.into_path(), found.modified().ok()?, found.len()))
    };
    let mut stamps: Stamps = entries.flatten().filter_map(stamp).collect();
    stamps.sort();
    stamps
}

pub struct Watch<'a> {
    program: &'a Program,
    seen: Stamps,
}

impl<'a> Watch<'a> {
    pub fn new(program: &'a Program) -> Self {
        let seen = stamps(program);
        Self { program, seen }
    }

    /// Whether they have changed since this last said so.
    pub fn has_changed(&mut self) -> bool {
        let mut has_changed = false;
        loop {
            let now = stamps(self.program);
            if now == self.seen {
                return has_changed;
            }
            (self.seen, has_changed) = (now, true);
            thread::sleep(SETTLING);
        }
    }
}
