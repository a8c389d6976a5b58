//! The container. It is read backwards: magic, section count, section table, section bodies.

use std::fmt;

use super::error::{Error, Flaw, MAX_EXECUTABLE_BYTES};

const MAGIC_PREFIX: &[u8] = b"Caml1999";
const FIRST_FORMAT: u16 = 29;
/// The release of each format from [`FIRST_FORMAT`] on.
const RELEASES: [(u8, u8); 8] = [
    (4, 12),
    (4, 13),
    (4, 14),
    (5, 0),
    (5, 1),
    (5, 2),
    (5, 3),
    (5, 4),
];
/// How ELF, Windows and Mach-O (thin and universal) executables begin.
const NATIVE_MAGICS: [&[u8]; 4] = [b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];

/// The OCaml release that linked an executable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl Version {
    /// The first release whose executables can be read.
    pub const OLDEST: Self = Self::new(RELEASES[0]);
    /// The last.
    pub const NEWEST: Self = Self::new(RELEASES[RELEASES.len() - 1]);

    const fn new((major, minor): (u8, u8)) -> Self {
        Self { major, minor }
    }
}

pub(super) struct Sections<'a> {
    pub version: Version,
    named: Vec<([u8; 4], &'a [u8])>,
}

impl<'a> Sections<'a> {
    pub fn locate(file: &'a [u8]) -> Result<Self, Error> {
        if file.len() > MAX_EXECUTABLE_BYTES {
            return Err(Error::TooLarge { bytes: file.len() });
        }
        let (rest, format) = split_magic(file).ok_or_else(|| identify(file))?;
        let index = format
            .checked_sub(FIRST_FORMAT)
            .ok_or(Error::TooOld { format })?;
        let &release = RELEASES
            .get(usize::from(index))
            .ok_or(Error::TooNew { format })?;
        Ok(Self {
            version: Version::new(release),
            named: split_sections(rest).ok_or(Error::Truncated)?,
        })
    }

    pub fn find(&self, name: &str) -> Option<&'a [u8]> {
        let mut named = self.named.iter();
        named
            .find(|(found, _)| found == name.as_bytes())
            .map(|&(_, body)| body)
    }

    /// Runs `parser` on a section that must be present.
    pub fn parse<T>(
        &self,
        section: &'static str,
        parser: impl FnOnce(&'a [u8]) -> Result<T, Flaw>,
    ) -> Result<T, Error> {
        let body = self
            .find(section)
            .ok_or_else(|| Flaw::new("everything is missing"));
        body.and_then(parser).map_err(|Flaw(cause)| Error::Damaged {
            section,
            cause: cause.into_owned(),
        })
    }
}

/// What precedes the magic, and the format number that ends it.
fn split_magic(file: &[u8]) -> Option<(&[u8], u16)> {
    let (rest, magic) = file.split_last_chunk::<12>()?;
    let digits = magic.strip_prefix(MAGIC_PREFIX)?.strip_prefix(b"X")?;
    Some((rest, str::from_utf8(digits).ok()?.parse().ok()?))
}

fn split_sections(file: &[u8]) -> Option<Vec<([u8; 4], &[u8])>> {
    let (rest, count) = file.split_last_chunk()?;
    let table_bytes = (u32::from_be_bytes(*count) as usize).checked_mul(8)?;
    let (mut bodies, table) = split_end(rest, table_bytes)?;
    let entries = table.chunks_exact(8).rev().map(|entry| {
        let (before, body) = split_end(bodies, u32::from_be_bytes(*entry.last_chunk()?) as usize)?;
        bodies = before;
        Some((*entry.first_chunk()?, body))
    });
    entries.collect()
}

fn split_end(bytes: &[u8], len: usize) -> Option<(&[u8], &[u8])> {
    bytes.split_at_checked(bytes.len().checked_sub(len)?)
}

/// Says what a file without the magic is, from how it begins.
fn identify(file: &[u8]) -> Error {
    let start = &file[..file.len().min(512)];
    let names_interpreter = start.windows(8).any(|word| word == b"ocamlrun");
    if file.is_empty() {
        Error::Empty
    } else if file.starts_with(b"#!") && names_interpreter {
        Error::Truncated
    } else if file.starts_with(MAGIC_PREFIX) {
        Error::NotLinked
    } else if NATIVE_MAGICS.iter().any(|magic| file.starts_with(magic)) {
        Error::Native
    } else {
        Error::Foreign
    }
}
