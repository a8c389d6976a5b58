//! Paths for RIOT's VFS, which takes only absolute ones and knows neither `.` nor `..`.

use core::ffi::CStr;
use ocaml_riot_vm::{FileError, FileResult};

/// RIOT's `VFS_NAME_MAX`. A longer name could be made, but would be listed cut short.
pub const LONGEST_NAME: usize = 31;

/// An absolute path without `.`, `..` or empty names, and with a zero at its end.
pub struct Absolute(heapless::Vec<u8, 128>);

impl Absolute {
    /// A relative `path` starts in `directory`.
    pub fn new(directory: &str, path: &CStr) -> FileResult<Self> {
        let start = match path.to_bytes() {
            [] => return Err(FileError::NotFound),
            [b'/', ..] => "",
            _ => directory,
        };
        let mut absolute = Self(heapless::Vec::new());
        let parts = [start.as_bytes(), path.to_bytes()].into_iter();
        for name in parts.flat_map(|part| part.split(|&byte| byte == b'/')) {
            match name {
                b"" | b"." => {}
                b".." => while absolute.0.pop().is_some_and(|byte| byte != b'/') {},
                _ if name.len() > LONGEST_NAME => return Err(FileError::NameTooLong),
                _ => absolute.append(b"/").and_then(|()| absolute.append(name))?,
            }
        }
        absolute.append(if absolute.0.is_empty() { b"/\0" } else { b"\0" })?;
        Ok(absolute)
    }

    fn append(&mut self, bytes: &[u8]) -> FileResult<()> {
        let appended = self.0.extend_from_slice(bytes);
        appended.map_err(|()| FileError::NameTooLong)
    }

    pub fn as_c_str(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.0).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_become_absolute_and_plain() {
        for (path, expected) in [
            (c"settings", c"/nvm0/settings"),
            (c".", c"/nvm0"),
            (c".hidden", c"/nvm0/.hidden"),
            (c"..a/./b//c/../d/", c"/nvm0/..a/b/d"),
            (c"/sd0/log", c"/sd0/log"),
            (c"../../..", c"/"),
        ] {
            assert_eq!(Absolute::new("/nvm0", path).unwrap().as_c_str(), expected);
        }
    }

    #[test]
    fn nothing_is_cut_short() {
        let refusal =
            |bytes: &[u8]| Absolute::new("/nvm0", CStr::from_bytes_until_nul(bytes).unwrap()).err();
        let mut long = [b'x'; 200];
        long[199] = 0;
        assert_eq!(refusal(&long[199 - LONGEST_NAME..]), None);
        assert_eq!(
            refusal(&long[198 - LONGEST_NAME..]),
            Some(FileError::NameTooLong)
        );
        long[..199].iter_mut().step_by(9).for_each(|it| *it = b'/');
        assert_eq!(refusal(&long), Some(FileError::NameTooLong));
        assert_eq!(refusal(b"\0"), Some(FileError::NotFound));
    }
}
