//! From the path that a program gives to the file that it means.

use super::path::{LONGEST_NAME, Path, names};
use super::private::{self, Private};
use super::{FileSystem, Mount, Volumes};
use core::ffi::CStr;
use ocaml_riot_vm::{FileError, FileKind, FileResult};

/// What is at a path whose folder exists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Found {
    Some(FileKind),
    Nothing,
    /// Nothing, and making something fails with this error.
    Barred(FileError),
}

pub(super) const FOLDER: Found = Found::Some(FileKind::Directory);

/// How a path was written at its end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Name,
    /// A name and a slash, so it must be a folder.
    Slash,
    Dot,
    DotDot,
}

pub(super) struct Place {
    pub path: Path,
    /// Only `/`, and the folders between it and a mount, may have none.
    pub mount: Option<Mount>,
    pub found: Found,
    pub ending: Ending,
}

impl Place {
    pub const TOP: Self = Self {
        path: Path::TOP,
        mount: None,
        found: FOLDER,
        ending: Ending::Name,
    };

    /// What is there, for an operation that needs something.
    #[inline(never)]
    pub fn kind(&self) -> FileResult<FileKind> {
        match self.found {
            Found::Some(FileKind::Directory) => Ok(FileKind::Directory),
            Found::Some(_) if self.ending == Ending::Slash => Err(FileError::NotDirectory),
            Found::Some(kind) => Ok(kind),
            Found::Barred(FileError::NameTooLong) => Err(FileError::NameTooLong),
            _ => Err(FileError::NotFound),
        }
    }

    pub fn expect_folder(&self) -> FileResult<()> {
        match self.kind()? {
            FileKind::Directory => Ok(()),
            _ => Err(FileError::NotDirectory),
        }
    }

    /// The true cause, if making something here has failed with `error`.
    pub fn refusal<V: Volumes>(&self, error: FileError) -> FileError {
        match (self.mount, self.found) {
            (Some(mount), Found::Nothing) => V::refusal(mount, error),
            _ => error,
        }
    }

    pub fn is_dots(&self) -> bool {
        matches!(self.ending, Ending::Dot | Ending::DotDot)
    }

    /// The mount, unless this is its own folder, which cannot be moved or removed.
    pub fn inside_mount(&self) -> FileResult<Mount> {
        let mount = self.mount.filter(|mount| self.path.len() > mount.root);
        mount.ok_or(FileError::Busy)
    }
}

fn fat_can_hold(name: &[u8]) -> bool {
    let is_barred = |byte: &u8| *byte < b' ' || b"\"*:<>?\\|\x7f".contains(byte);
    !name.iter().any(is_barred) && !matches!(name, [.., b'.' | b' '])
}

/// Whether FAT without long names would have stored `name` as `stored`. It changes the letters
/// beyond ASCII by a table of its own.
fn is_in_capitals(stored: &[u8], name: &[u8]) -> bool {
    let fits = |(&stored, byte): (&u8, &u8)| {
        stored == byte.to_ascii_uppercase() || !(stored.is_ascii() || byte.is_ascii())
    };
    stored.len() == name.len() && stored.iter().zip(name).all(fits)
}

/// The most bytes in one of FAT's short names.
const SHORT_NAME: usize = 12;

/// Whether FAT without long names could have stored `name`.
fn could_be_old(name: &[u8]) -> bool {
    name.len() <= SHORT_NAME && !name.iter().any(u8::is_ascii_lowercase)
}

impl<V: Volumes, const FILES: usize> FileSystem<V, FILES> {
    /// Follows `path` name by name, as Linux does. `place` starts as [`Place::TOP`]; it is lent so
    /// that the stack holds it only once.
    #[inline(never)]
    pub(super) fn find(&mut self, path: &CStr, place: &mut Place) -> FileResult<()> {
        let path = path.to_bytes();
        if *path.first().ok_or(FileError::NotFound)? != b'/' {
            let home = self.volumes.home();
            place.path.append(home.trim_end_matches('/').as_bytes())?;
        }
        self.enter(place)?;
        for name in names(path) {
            if place.mount.is_some() {
                place.expect_folder()?;
            }
            place.ending = match name {
                b"." => Ending::Dot,
                b".." if place.path.len() == 0 => return Err(FileError::Denied),
                b".." => {
                    place.path.pop();
                    Ending::DotDot
                }
                _ => {
                    place.path.push(name)?;
                    Ending::Name
                }
            };
            self.enter(place)?;
        }
        if place.ending == Ending::Name && path.ends_with(b"/") {
            place.ending = Ending::Slash;
        }
        Ok(())
    }

    /// Finds out what is at the path of `place`.
    #[inline(never)]
    fn enter(&mut self, place: &mut Place) -> FileResult<()> {
        let mount = match self.volumes.mount_of(place.path.c_str()) {
            Err(FileError::NotFound) => {
                place.mount = None;
                place.found = match place.path.len() {
                    0 => FOLDER,
                    _ => Found::Barred(FileError::NotFound),
                };
                return Ok(());
            }
            mount => mount?,
        };
        place.mount = Some(mount);
        if self.tidied & 1 << mount.number == 0 {
            self.tidied |= 1 << mount.number;
            self.tidy(mount, &place.path);
        }
        let (name, is_at_top) = (place.path.name(), place.path.folder_len() == mount.root);
        place.found = if place.path.len() <= mount.root {
            FOLDER
        } else if is_at_top && private::is_reserved(name, V::is_fat(mount)) {
            Found::Barred(FileError::Denied)
        } else if V::is_fat(mount) && !fat_can_hold(name) {
            Found::Barred(FileError::Invalid)
        } else if !V::is_fat(mount) && name.len() > LONGEST_NAME {
            Found::Barred(FileError::NameTooLong)
        } else {
            match self.volumes.kind(place.path.c_str()) {
                Err(FileError::NotFound) => Found::Nothing,
                Ok(_) if V::is_fat(mount) && !self.is_spelt_so(mount, &mut place.path)? => {
                    Found::Barred(FileError::OtherSpelling)
                }
                kind => Found::Some(kind?),
            }
        };
        Ok(())
    }

    /// Whether the file that FAT finds at `path` really has that name.
    ///
    /// Firmware without long names stored every name in capitals. Such a file answers to the name
    /// that it was given, and `path` gets its spelling, unless [`Self::note_capitals`] has
    /// noted that capitals are meant.
    #[inline(never)]
    fn is_spelt_so(&mut self, mount: Mount, path: &mut Path) -> FileResult<bool> {
        let (mut is_exact, mut capitals) = (false, None);
        let mut folder = path.clone();
        folder.pop();
        let name = path.name();
        self.volumes.list(folder.c_str(), &mut |stored| {
            is_exact |= stored == name;
            if is_in_capitals(stored, name) {
                capitals = heapless::Vec::<u8, SHORT_NAME>::from_slice(stored).ok();
            }
        })?;
        let (false, Some(stored)) = (is_exact, capitals) else {
            return Ok(is_exact);
        };
        Private::CAPITALS.place(mount, &mut folder)?;
        if self.volumes.kind(folder.c_str()).is_ok() {
            return Ok(false);
        }
        path.pop();
        path.push(&stored).map(|()| true)
    }

    /// Comes before anything is given the name of `place`.
    #[inline(never)]
    pub(super) fn prepare_name(&mut self, place: &Place) -> FileResult<()> {
        if let Found::Barred(error) = place.found {
            return Err(error);
        }
        let mount = place.inside_mount()?;
        if V::is_fat(mount) && place.found == Found::Nothing && could_be_old(place.path.name()) {
            self.note_capitals(mount, &place.path)?;
        }
        Ok(())
    }

    /// Notes that capitals are meant, unless the volume has old names, which would be lost by that.
    #[inline(never)]
    fn note_capitals(&mut self, mount: Mount, inside: &Path) -> FileResult<()> {
        let mut path = inside.clone();
        Private::CAPITALS.place(mount, &mut path)?;
        if self.volumes.kind(path.c_str()).is_ok() {
            return Ok(());
        }
        let mut has_old_names = false;
        path.pop();
        self.volumes.list(path.c_str(), &mut |name| {
            has_old_names |= could_be_old(name);
        })?;
        if has_old_names {
            return Ok(());
        }
        Private::CAPITALS.place(mount, &mut path)?;
        let stored = self.store(&path, &[]);
        stored.map_err(|error| V::refusal(mount, error))
    }
}
