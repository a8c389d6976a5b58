//! The source map: a table that leads from positions in the code to places in the source.
//!
//! A *position* counts bytes from the program's first instruction, so it is the same in the full
//! and the trimmed image. A device and the host's tools read the same table with this code.
//!
//! ```text
//! table:     id: u32, offset of the changes: u32, records, changes
//! text:      length, bytes
//! scope:     function's text, file's text
//! location:  scope, line, first column, last column, location that it was inlined at
//! change:    position less the previous change's, location from there on
//! ```
//!
//! Other numbers are LEB128. A record is named by its offset, and 0 names none.

use core::iter::{from_fn, successors};

/// The bytes before the first record.
pub const HEADER_BYTES: usize = 8;
/// Where the header holds the offset of the changes.
pub const CHANGES_OFFSET: usize = 4;

/// What an [`Entry`] says of its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A call, or an operation that failed.
    Called,
    Raised,
    /// The `try` that the exception went to.
    Caught,
    /// No position, but [`Frame::bits`].
    Resolved,
    /// No position, but a number of calls that are left out.
    Omitted,
}

/// One word of a recorded backtrace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Entry(pub u32);

impl Entry {
    #[inline(always)]
    pub const fn new(kind: Kind, number: u32) -> Self {
        Self(number << 4 | kind as u32)
    }

    #[inline(always)]
    pub const fn is(self, kind: Kind) -> bool {
        self.0 & 15 == kind as u32
    }

    #[inline(always)]
    pub const fn number(self) -> u32 {
        self.0 >> 4
    }
}

/// One line of a backtrace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub location: u32,
    pub is_raise: bool,
}

impl Frame {
    pub const fn bits(self) -> u32 {
        self.location << 1 | self.is_raise as u32
    }

    pub const fn from_bits(bits: u32) -> Self {
        Self {
            location: bits >> 1,
            is_raise: bits & 1 != 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'table> {
    pub function: &'table [u8],
    /// Empty where OCaml has left no event, as in code that was compiled without `-g`.
    pub file: &'table [u8],
    pub line: u32,
    pub columns: [u32; 2],
    inlined_at: u32,
}

/// Reads a table. A damaged one gives nonsense, but no fault.
#[derive(Clone, Copy)]
pub struct SourceMap<'table>(pub &'table [u8]);

struct Reader<'table>(&'table [u8]);

impl Reader<'_> {
    #[inline(never)]
    fn number(&mut self) -> u32 {
        let (mut number, mut shift) = (0, 0);
        while let Some((&byte, rest)) = self.0.split_first() {
            self.0 = rest;
            number |= u32::from(byte & 127).wrapping_shl(shift);
            shift += 7;
            if byte < 128 {
                break;
            }
        }
        number
    }
}

impl<'table> SourceMap<'table> {
    fn at(self, offset: u32) -> Reader<'table> {
        Reader(self.0.get(offset as usize..).unwrap_or_default())
    }

    fn word(self, offset: u32) -> u32 {
        self.at(offset)
            .0
            .first_chunk()
            .map_or(0, |bytes| u32::from_le_bytes(*bytes))
    }

    /// A hash of the program, which tells whether a logged backtrace comes from this build.
    pub fn id(self) -> u32 {
        self.word(0)
    }

    fn text(self, offset: u32) -> &'table [u8] {
        let mut reader = self.at(offset);
        let length = reader.number() as usize;
        reader.0.get(..length).unwrap_or_default()
    }

    /// Reads the location whose record is at `offset`.
    #[inline(never)]
    pub fn location(self, offset: u32) -> Location<'table> {
        let mut reader = self.at(offset);
        let mut scope = self.at(reader.number());
        Location {
            function: self.text(scope.number()),
            file: self.text(scope.number()),
            line: reader.number(),
            columns: [reader.number(), reader.number()],
            inlined_at: reader.number(),
        }
    }

    /// Each position at which the location changes, with that location.
    pub fn changes(self) -> impl Iterator<Item = (u32, u32)> {
        let (mut reader, mut position) = (self.at(self.word(CHANGES_OFFSET as u32)), 0u32);
        from_fn(move || {
            reader.0.first()?;
            position = position.wrapping_add(reader.number());
            Some((position, reader.number()))
        })
    }

    /// The location of the instruction at `position`, or 0 if it has none.
    #[inline(never)]
    fn find(self, position: u32) -> u32 {
        let before = self.changes().take_while(|&(start, _)| start <= position);
        before.last().map_or(0, |(_, location)| location)
    }

    /// A location, and then the calls that it was inlined for.
    pub fn chain(self, location: u32) -> impl Iterator<Item = u32> {
        // A record refers only to earlier ones.
        let outer = move |&inner: &u32| {
            Some(self.location(inner).inlined_at).filter(|&outer| outer < inner)
        };
        successors(Some(location), outer).take_while(|&location| location != 0)
    }

    /// Visits the frames that `entries` stand for, the innermost first.
    #[inline(never)]
    pub fn frames(self, mut entries: &[Entry], visit: &mut dyn FnMut(Frame)) {
        while let Some((&entry, rest)) = entries.split_first() {
            entries = rest;
            if entry.is(Kind::Resolved) {
                visit(Frame::from_bits(entry.number()));
            } else if entry.is(Kind::Called) || entry.is(Kind::Raised) {
                // The exception has not yet reached the callers that its `try` was inlined in.
                let handler = rest.first().filter(|next| next.is(Kind::Caught));
                let unreached =
                    handler.map_or(0, |handler| self.depth(self.find(handler.number())));
                let innermost = self.find(entry.number());
                let count = 1 + self.depth(innermost).saturating_sub(unreached);
                for location in self.chain(innermost).take(count) {
                    visit(Frame {
                        location,
                        is_raise: entry.is(Kind::Raised) && location == innermost,
                    });
                }
            }
        }
    }

    /// How many calls a location was inlined for.
    #[inline(never)]
    fn depth(self, location: u32) -> usize {
        self.chain(location).count().saturating_sub(1)
    }
}
