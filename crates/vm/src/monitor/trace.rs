//! Recording the way of an exception: at each raise, the frames that it leaves.
//!
//! The VM records from where the monitor says that it stands, and only an exception that may be
//! raised again or end the program: see [`key`].

use crate::collector::Frame;
use crate::{Part, Runtime, Value};
use ocaml_riot_image::layout::key;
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

    #[inline]
    pub fn push(&mut self, entry: Entry) {
        let length = self.length;
        // Of a recursion, the first and the last call stay. `Printexc` gets them all, as it expects.
        if (3..CAPACITY).contains(&length)
            && !(Part::Printexc.is_linked() && self.is_visible)
            && self.entries[length - 1] == entry
            && self.entries[length - 3] == entry
        {
            let middle = &mut self.entries[length - 2];
            if *middle == entry {
                *middle = Entry::new(Kind::Omitted, 1);
            }
            if middle.is(Kind::Omitted) {
                middle.0 += Entry::new(Kind::Called, 1).0;
                return;
            }
        }
        if length < CAPACITY - 1 {
            self.entries[length] = entry;
        } else if entry.is(Kind::Caught) {
            return;
        } else {
            self.entries[CAPACITY - 1] = Entry::new(Kind::Omitted, (length + 2 - CAPACITY) as u32);
        }
        self.length = length + 1;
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

    /// Records a raise with `key`, from where the monitor stands to the innermost handler.
    #[inline(always)]
    pub(crate) fn record(&mut self, exception: u32, key: u16) {
        let (mut base, trace) = (self.monitor.frame, &mut self.monitor.trace);
        if trace.is_final {
            return;
        }
        if !Part::Handlers.is_linked() || key != key::AGAIN || trace.exception != exception {
            trace.restart(exception);
        }
        let mut kind = match key {
            key::FAILURE => Kind::Called,
            _ => Kind::Raised,
        };
        let mut address = self.monitor.pc;
        loop {
            self.monitor
                .trace
                .push(Entry::new(kind, self.position(address)));
            if kind == Kind::Caught {
                return;
            }
            (address, kind) = (self.load(self.trap + 4), Kind::Caught);
            if base > self.trap {
                (address, kind) = (self.link(base) - 1, Kind::Called);
                base = Frame::caller(self.memory, base).base;
            }
        }
    }
}
