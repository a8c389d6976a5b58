//! What the rules stand on: RIOT's VFS, with all that littlefs and FatFs get wrong below it.

use core::ffi::CStr;
use ocaml_riot_vm::{FileError, FileKind, FileResult};

/// A mounted file system.
#[derive(Clone, Copy, Debug)]
pub struct Mount {
    /// Tells it from the others. It is below 32.
    pub number: u8,
    /// The length of its folder's path, or 0 if that is `/`.
    pub root: usize,
    /// FAT ignores case, drops dots and spaces at the end of a name, renames over nothing, leaves
    /// old data in a gap, and is damaged if the power fails during a rename.
    pub is_fat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// To read and write.
    Update,
    /// Like `Update`, on a file that is made or emptied.
    Replace,
}

/// The mounted file systems. Paths are absolute, and have no `.`, `..` or empty names.
///
/// A file must not be open twice, since each descriptor has a copy of its own. Nor may it be open
/// while it is renamed or removed. Which error an impossible request gives is not known, and some
/// are not refused at all, such as moving a folder into itself.
///
/// littlefs must be mounted anew, with its files open, whenever it has run out of room. It keeps half
/// of the failed change in memory, and would later delete a file or write over one.
pub trait Volumes {
    /// The path of an open file, in memory of the board's.
    type Kept: AsRef<CStr>;

    /// Whether any mount can be FAT. If not, the rules for FAT are not linked.
    const HAS_FAT: bool = true;

    fn is_fat(mount: Mount) -> bool {
        Self::HAS_FAT && mount.is_fat
    }

    /// Why a new name was not made. FAT says "Permission denied" if it has no room for one.
    fn refusal(mount: Mount, error: FileError) -> FileError {
        match error {
            FileError::Denied if Self::is_fat(mount) => FileError::Full,
            _ => error,
        }
    }

    /// Gives `None` if there is no memory.
    fn keep(path: &CStr) -> Option<Self::Kept>;

    /// Where relative paths start.
    fn home(&self) -> &str;

    /// The file system that `path` would be in.
    fn mount_of(&mut self, path: &CStr) -> FileResult<Mount>;

    /// `path` is not a mount's own folder.
    fn kind(&mut self, path: &CStr) -> FileResult<FileKind>;

    /// It may include `.` and `..`.
    fn list(&mut self, path: &CStr, each: &mut dyn FnMut(&[u8])) -> FileResult<()>;

    fn unlink(&mut self, path: &CStr) -> FileResult<()>;

    fn rename(&mut self, from: &CStr, to: &CStr) -> FileResult<()>;

    fn make_directory(&mut self, path: &CStr) -> FileResult<()>;

    fn remove_directory(&mut self, path: &CStr) -> FileResult<()>;

    /// Gives a descriptor, at the start of the file.
    fn open(&mut self, path: &CStr, access: Access) -> FileResult<u8>;

    /// Does what [`Self::sync`] does, and gives up the descriptor even if that fails.
    fn close(&mut self, descriptor: u8) -> FileResult<()>;

    fn read(&mut self, descriptor: u8, buffer: &mut [u8]) -> FileResult<usize>;

    /// Gives the number of bytes written, which is 0 on a full FAT. After an error littlefs drops
    /// all since the last `sync`, and tells nobody.
    fn write(&mut self, descriptor: u8, bytes: &[u8]) -> FileResult<usize>;

    /// Lets what was written survive a reset.
    fn sync(&mut self, descriptor: u8) -> FileResult<()>;

    /// On FAT, a position beyond the end makes the file longer.
    fn seek(&mut self, descriptor: u8, position: u32) -> FileResult<()>;

    /// Gives the length of the file.
    fn seek_end(&mut self, descriptor: u8) -> FileResult<u32>;

    /// Writes all of `bytes`.
    fn write_all(&mut self, descriptor: u8, mut bytes: &[u8]) -> FileResult<()> {
        while !bytes.is_empty() {
            match self.write(descriptor, bytes)? {
                0 => return Err(FileError::Full),
                written => bytes = bytes.get(written..).unwrap_or_default(),
            }
        }
        Ok(())
    }
}
