//! Paths as RIOT's VFS takes them: absolute, and without `.`, `..` or empty names.

use core::ffi::CStr;
use ocaml_riot_vm::{FileError, FileResult};

/// The most bytes in an absolute path.
pub const LONGEST_PATH: usize = 127;

/// The most bytes in a name, other than on FAT. A littlefs volume records this when it is formatted.
pub const LONGEST_NAME: usize = 31;

#[derive(Clone)]
pub(super) struct Path {
    /// A zero follows the path.
    bytes: [u8; LONGEST_PATH + 1],
    length: u8,
}

impl Path {
    /// `/`, which is kept as no bytes.
    pub const TOP: Self = Self {
        bytes: [0; _],
        length: 0,
    };

    pub fn bytes(&self) -> &[u8] {
        self.bytes.get(..self.len()).unwrap_or_default()
    }

    pub fn len(&self) -> usize {
        self.length.into()
    }

    #[inline(never)]
    pub fn c_str(&self) -> &CStr {
        match self.length {
            0 => c"/",
            _ => CStr::from_bytes_until_nul(&self.bytes).unwrap_or_default(),
        }
    }

    /// The last name.
    #[inline(never)]
    pub fn name(&self) -> &[u8] {
        names(self.bytes()).next_back().unwrap_or_default()
    }

    /// The length of the path of its folder.
    pub fn folder_len(&self) -> usize {
        self.len().saturating_sub(self.name().len() + 1)
    }

    #[inline(never)]
    pub fn truncate(&mut self, length: usize) {
        if let Some(end) = self.bytes.get_mut(length) {
            (*end, self.length) = (0, length as u8);
        }
    }

    pub fn pop(&mut self) {
        self.truncate(self.folder_len());
    }

    /// Adds bytes as they are.
    #[inline(never)]
    pub fn append(&mut self, bytes: &[u8]) -> FileResult<()> {
        let (start, end) = (self.len(), self.len() + bytes.len());
        let room = self.bytes[..LONGEST_PATH].get_mut(start..end);
        room.ok_or(FileError::NameTooLong)?.copy_from_slice(bytes);
        self.truncate(end);
        Ok(())
    }

    /// Adds a name.
    #[inline(never)]
    pub fn push(&mut self, name: &[u8]) -> FileResult<()> {
        self.append(b"/")?;
        self.append(name)
    }

    /// What follows this path in `other`, if that is the same path or lies below it.
    pub fn rest_of<'a>(&self, other: &'a [u8]) -> Option<&'a [u8]> {
        let rest = other.strip_prefix(self.bytes())?;
        matches!(rest, [] | [b'/', ..]).then_some(rest)
    }
}

/// The names in a path.
pub(super) fn names(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/')
        .filter(|name| !name.is_empty())
}
