//! Recording the way of an exception: at each raise, the frames that it leaves.
//!
//! A `raise` in the program is preceded by a primitive that records it, so `raise_notrace` costs
//! nothing. What the VM raises itself is recorded from where the monitor says that it stands.

use crate::collector::Frame;
use crate::{Runtime, Value};
use ocaml_riot_image::source_map::{Entry, Kind, SourceMap};

/// The most entries. The last place is for the count of those left out.
pub(super) const CAPACITY: usize = if cfg!(feature = "host") { 256 } else { 32 };

pub(super) struct Trace {
    /// The exception that the entries are for, or 0 once it is dead.
    pub exception: u32,
    /// Whether the exception is uncaught, so that exit handlers must not replace its entries.
    pub is_final: bool,
    /// `Printexc.backtrace_status`. It decides only what the program sees.
    pub is_visible: bool,
    /// Of the entries that there would be room for in an endless trace.
    pub length: usize,
    pub entries: [Entry; CAPACITY],
}

impl Default for Trace {
    fn default() -> Self {
        Self {
            exception: 0,
            is_final: false,
            is_visible: false,
            length: 0,
            entries: [Entry(0); CAPACITY],
        }
    }
}

impl Trace {
    pub fn restart(&mut self, exception: u32) {
        (self.exception, self.length) = (exception, 0);
    }

    #[inline(never)]
    pub fn push(&mut self, entry: Entry) {
        // Of a recursion, the first and the last call stay. `Printexc` gets them all, as it expects.
        if let Some([.., first, middle, last]) = self.entries.get_mut(..self.length)
            && !self.is_visible
            && [*first, *last] == [entry; 2]
            && (*middle == entry || middle.is(Kind::Omitted))
        {
            *middle = Entry::new(
                Kind::Omitted,
                1 + if *middle == entry { 1 } else { middle.number() },
            );
            return;
        }
        if let Some(place) = self.entries[..CAPACITY - 1].get_mut(self.length) {
            *place = entry;
        } else if entry.is(Kind::Caught) {
            return;
        } else {
            self.entries[CAPACITY - 1] =
                Entry::new(Kind::Omitted, (self.length + 2 - CAPACITY) as u32);
        }
        self.length += 1;
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries[..self.length.min(CAPACITY)]
    }
}

impl Runtime {
    /// The table lies in the image, and so never moves.
    pub(super) fn source_map<'image>(&self) -> SourceMap<'image> {
        let table = Value(self.monitor.source_map);
        SourceMap(self.slice(table.0, self.string_length(table)))
    }

    /// The position of an address. Those outside the program's functions are beyond the source map.
    #[inline(always)]
    pub(crate) fn position(&self, address: u32) -> u32 {
        address.wrapping_sub(self.preamble().entry)
    }

    /// The position of the call that made the frame at `base`, and the base of its caller.
    #[inline(always)]
    pub(crate) fn caller(&self, base: u32) -> (u32, u32) {
        let link = self.link(base);
        (
            self.position(link - 1),
            Frame::caller(self.memory, base).base,
        )
    }

    /// An exception is about to go to the innermost handler.
    #[inline(always)]
    pub(crate) fn note_raise(&mut self, exception: u32) {
        if self.monitor.frame != 0 {
            self.record(exception, Kind::Called, false);
        }
    }

    /// Records from where the monitor stands to the innermost handler.
    #[inline(never)]
    pub(super) fn record(&mut self, exception: u32, mut kind: Kind, again: bool) {
        let mut base = core::mem::take(&mut self.monitor.frame);
        if self.monitor.trace.is_final {
            return;
        }
        if !again || self.monitor.trace.exception != exception {
            self.monitor.trace.restart(exception);
        }
        let mut position = self.position(self.monitor.pc);
        loop {
            self.monitor.trace.push(Entry::new(kind, position));
            if base <= self.trap {
                break;
            }
            ((position, base), kind) = (self.caller(base), Kind::Called);
        }
        let handler = self.position(self.load(self.trap + 4));
        self.monitor.trace.push(Entry::new(Kind::Caught, handler));
    }
}
