//! The programs that were last made for updatable firmware, in the user's cache. With the file that
//! a device runs, only the changes need be sent; with its source map, its backtraces can be read.
//!
//! Neither is needed, so a cache that cannot be used is no error.

use std::cmp::Reverse;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use ocaml_riot_image::source_map::SourceMap;
use ocaml_riot_update::file::File;
use ocaml_riot_update::host::is_intact;
use tempfile::NamedTempFile;

use crate::{cache, interrupt};

const KEPT_FILES: usize = 400;

fn folder() -> Result<PathBuf> {
    Ok(cache::root()?.join("programs"))
}

fn file_name(digest: &[u8; 32]) -> String {
    cache::name("update", digest)
}

fn map_name(id: u32) -> String {
    format!("map-{id:x}")
}

fn keep(name: String, content: &[u8]) -> Result<()> {
    let folder = folder()?;
    fs::create_dir_all(&folder)?;
    interrupt::deferred(|| {
        let mut file = NamedTempFile::new_in(&folder)?;
        file.write_all(content)?;
        anyhow::Ok(file.persist(folder.join(name))?)
    })?;
    let dated = |entry: fs::DirEntry| {
        Some((
            Reverse(entry.metadata().ok()?.modified().ok()?),
            entry.path(),
        ))
    };
    let mut files: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(dated).collect();
    files.sort();
    let mut stale = files.iter().skip(KEPT_FILES);
    Ok(stale.try_for_each(|(_, path)| fs::remove_file(path))?)
}

pub fn remember(file: File, map: Option<SourceMap>) {
    _ = keep(file_name(file.header().digest()), file.bytes());
    map.inspect(|map| _ = keep(map_name(map.id()), map.0));
}

pub fn file(digest: &[u8; 32]) -> Option<Vec<u8>> {
    let bytes = fs::read(folder().ok()?.join(file_name(digest))).ok()?;
    let file = File::at(&bytes)?;
    (file.header().digest() == digest && is_intact(file)).then_some(bytes)
}

pub fn source_map(id: u32) -> Option<Vec<u8>> {
    fs::read(folder().ok()?.join(map_name(id))).ok()
}
