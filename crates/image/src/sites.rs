//! From positions in the code to the source, and the text of a backtrace.
//!
//! A *position* counts bytes from the program's first instruction, so it is the same in the full
//! and the trimmed image. A device and the host's tools read the same table with this code.
//!
//! ```text
//! table:     id: u32, offset of the sites: u32, records, sites
//! text:      length, bytes
//! scope:     function's text, file's text
//! location:  scope, line, first column, last column, location that it was inlined at
//! site:      position less the previous site's, location from there on
//! ```
//!
//! Other numbers are LEB128. A record is named by its offset, and 0 names none.

use core::iter::{from_fn, successors};

/// The bytes before the first record.
pub const HEADER_BYTES: usize = 8;

/// What starts a backtrace without names. The id, a colon, the [`Entry`]s and a full stop follow.
pub const COMPACT: &str = "OCaml backtrace ";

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

/// Where text goes. This keeps `core::fmt` out of firmware.
pub type Output<'a> = &'a mut dyn FnMut(&[u8]);

/// Writes `number` in a base from 10 to 16.
#[inline(never)]
pub fn write_number(out: Output, mut number: u32, base: u32) {
    let mut digits = [0; 10];
    let mut count = 0;
    for place in digits.iter_mut().rev() {
        let digit = number.checked_rem(base).unwrap_or(0) as u8;
        *place = digit + if digit < 10 { b'0' } else { b'a' - 10 };
        (number, count) = (number.checked_div(base).unwrap_or(0), count + 1);
        if number == 0 {
            break;
        }
    }
    out(digits.get(digits.len() - count..).unwrap_or_default());
}

/// Writes `template` with one of `numbers` for each `%`.
#[inline(never)]
pub fn write(out: Output, template: &str, numbers: &[u32]) {
    let mut numbers = numbers.iter();
    for byte in template.as_bytes() {
        match (byte, numbers.as_slice()) {
            (b'%', &[number, ..]) => {
                numbers.next();
                write_number(out, number, 10)
            }
            _ => out(core::slice::from_ref(byte)),
        }
    }
}

/// A table. A damaged one gives nonsense, but no fault.
#[derive(Clone, Copy)]
pub struct Sites<'table>(pub &'table [u8]);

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

impl<'table> Sites<'table> {
    fn at(self, offset: u32) -> Reader<'table> {
        Reader(self.0.get(offset as usize..).unwrap_or_default())
    }

    fn word(self, offset: u32) -> u32 {
        self.at(offset)
            .0
            .first_chunk()
            .map_or(0, |bytes| u32::from_le_bytes(*bytes))
    }

    /// Tells builds apart.
    pub fn id(self) -> u32 {
        self.word(0)
    }

    fn text(self, offset: u32) -> &'table [u8] {
        let mut reader = self.at(offset);
        let length = reader.number() as usize;
        reader.0.get(..length).unwrap_or_default()
    }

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
        let (mut reader, mut position) = (self.at(self.word(4)), 0u32);
        from_fn(move || {
            reader.0.first()?;
            position = position.wrapping_add(reader.number());
            Some((position, reader.number()))
        })
    }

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

    /// Writes a backtrace in the stock runtime's words.
    pub fn write_backtrace(self, entries: &[Entry], out: Output) {
        let mut is_first = true;
        for part in entries.split_inclusive(|entry| entry.is(Kind::Omitted)) {
            self.frames(part, &mut |frame| {
                self.write_frame(frame, core::mem::take(&mut is_first), out)
            });
            if let Some(omitted) = part.last().filter(|last| last.is(Kind::Omitted)) {
                write(out, "(% calls left out)\n", &[omitted.number()]);
            }
        }
    }

    fn write_frame(self, frame: Frame, is_first: bool, out: Output) {
        let location = self.location(frame.location);
        out(match (frame.is_raise, is_first) {
            (true, true) => b"Raised at ",
            // A `try` without a matching case has passed the exception on.
            (true, false) if location.file.is_empty() => return,
            (true, false) => b"Re-raised at ",
            (false, true) => b"Raised by primitive operation at ",
            (false, false) => b"Called from ",
        });
        out(location.function);
        if location.file.is_empty() {
            return out(b" (not compiled with -g)\n");
        }
        out(b" in file \"");
        out(location.file);
        let [first, last] = location.columns;
        write(
            out,
            "\", line %, characters %-%\n",
            &[location.line, first, last],
        );
    }

    /// Writes a backtrace as one line of numbers, for which the table needs only its id.
    pub fn write_compact(self, entries: &[Entry], out: Output) {
        out(COMPACT.as_bytes());
        write_number(out, self.id(), 16);
        out(b":");
        for entry in entries {
            out(b" ");
            write_number(out, entry.0, 16);
        }
        out(b".\n");
    }
}
