//! The rules for files, on the real littlefs and FatFs.

mod full;
mod limits;
mod power;
mod programs;
mod slot;
mod store;

use std::ffi::CStr;

use ocaml_riot_bindings::files::FileSystem;
use ocaml_riot_vm::{FileResult, Files, OpenMode};
use volumes::Volume;

const READ: OpenMode = OpenMode {
    read: true,
    write: false,
    append: false,
    create: false,
    truncate: false,
    exclusive: false,
};
const REPLACE: OpenMode = OpenMode {
    read: false,
    write: true,
    create: true,
    truncate: true,
    ..READ
};
const APPEND: OpenMode = OpenMode {
    append: true,
    truncate: false,
    ..REPLACE
};

fn write(files: &mut dyn Files, path: &CStr, mode: OpenMode, bytes: &[u8]) -> FileResult<()> {
    let handle = files.open(path, mode)?;
    let written = files.write(handle, bytes);
    written.and(files.close(handle))
}

fn read_rest(files: &mut dyn Files, handle: u32) -> FileResult<Vec<u8>> {
    let (mut contents, mut buffer) = (Vec::new(), [0; 1000]);
    while let count @ 1.. = files.read(handle, &mut buffer)? {
        contents.extend(&buffer[..count]);
    }
    Ok(contents)
}

fn read(files: &mut dyn Files, path: &CStr) -> FileResult<Vec<u8>> {
    let handle = files.open(path, READ)?;
    let contents = read_rest(files, handle);
    files.close(handle).and(contents)
}

/// The names in the current directory, sorted.
fn names(files: &mut dyn Files) -> Vec<String> {
    let mut names = Vec::new();
    let mut add = |name: &[u8]| names.push(String::from_utf8_lossy(name).into_owned());
    files.list(c".", &mut add).unwrap();
    names.retain(|name| name != "." && name != "..");
    names.sort();
    names
}

/// Contents that differ from those of another `seed` everywhere.
fn pattern(seed: u8, length: usize) -> Vec<u8> {
    let byte = |index| seed.wrapping_add((index % 251) as u8);
    (0..length).map(byte).collect()
}

fn reset(files: &mut FileSystem<impl Volume>) {
    files.abandon().restart().unwrap();
}
