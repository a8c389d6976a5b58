//! The real littlefs and FatFs, in memory, behind the trait that RIOT's VFS has on a board.
//!
//! Each is called as RIOT's driver calls it, and mounted at [`ROOT`]. The tests are in `tests`.

mod fat;
mod littlefs;
mod medium;

use std::ffi::{CStr, CString};

use ocaml_riot_bindings::files::{Mount, Volumes};
use ocaml_riot_vm::{FileError, FileResult};

pub use fat::Fat;
pub use littlefs::{Chip, Littlefs};
pub use medium::Medium;

/// Where the volume is mounted.
pub const ROOT: &str = "/nvm0";

/// A volume whose power can fail.
pub trait Volume: Volumes<Kept = CString> {
    fn medium(&self) -> &Medium;

    /// Forgets all that is not on the medium, and mounts that.
    fn restart(&mut self) -> FileResult<()>;
}

fn mount_of(path: &CStr, is_fat: bool) -> FileResult<Mount> {
    match path.to_bytes().strip_prefix(ROOT.as_bytes()) {
        Some([] | [b'/', ..]) => Ok(Mount {
            number: 0,
            root: ROOT.len(),
            is_fat,
        }),
        _ => Err(FileError::NotFound),
    }
}

/// The part of a path that the VFS hands to the file system.
fn within(path: &CStr) -> &CStr {
    &path[ROOT.len()..]
}

/// The open files of a volume, by descriptor. littlefs keeps their addresses.
struct Descriptors<File>([Option<Box<File>>; ocaml_riot_bindings::files::OPEN_FILES]);

impl<File> Descriptors<File> {
    const NONE: Self = Self([const { None }; _]);

    fn add(&mut self, open: impl FnOnce() -> FileResult<Box<File>>) -> FileResult<u8> {
        let vacant = self.0.iter().position(Option::is_none);
        let descriptor = vacant.ok_or(FileError::TooManyOpen)?;
        self.0[descriptor] = Some(open()?);
        Ok(descriptor as u8)
    }

    fn get(&mut self, descriptor: u8) -> &mut File {
        let slot = &mut self.0[usize::from(descriptor)];
        slot.as_mut().expect("the descriptor is open")
    }

    fn take(&mut self, descriptor: u8) -> Box<File> {
        let slot = &mut self.0[usize::from(descriptor)];
        slot.take().expect("the descriptor is open")
    }
}
