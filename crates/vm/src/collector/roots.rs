//! Where values lie: in blocks by their tags, and in frames by their masks.

use super::Collection;
use crate::interpreter::offsets::primitive;
use crate::{Arguments, Memory, Part, Value};
use ocaml_riot_image::block::{Header, kind, tag};
use ocaml_riot_image::layout::{mask, return_point};

/// A frame, and the mask of the instruction at which it stands.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub base: u32,
    pub mask: u16,
}

impl Frame {
    /// The frame that calls a primitive. No argument may have been taken from `call` yet.
    pub fn of_primitive(memory: Memory, call: Arguments) -> Self {
        const MASK_TO_ARGUMENTS: u32 = (primitive::LIST - primitive::MASK) as u32;
        Self {
            base: memory.address(call.frame),
            mask: memory.load_unaligned(memory.address(call.next) - MASK_TO_ARGUMENTS),
        }
    }

    /// The frame that the one at `base` returns to.
    #[inline(always)]
    pub fn caller(memory: Memory, base: u32) -> Self {
        let link = memory.load(base - 4);
        let slots: u8 = memory.load_unaligned(link - return_point::FRAME as u32);
        Self {
            base: base - 4 * u32::from(slots),
            mask: memory.load_unaligned(link - return_point::MASK as u32),
        }
    }
}

/// The bytes of the fields of the block whose header is at `at`, if that is *plain*: its tag says
/// that each field can be treated as a value.
#[inline(always)]
pub(super) fn plain_bytes(memory: Memory, at: u32) -> Option<u32> {
    let header = Header(memory.load(at));
    (header.tag() < tag::SEGMENT).then_some(header.bytes())
}

impl Collection<'_> {
    /// Visits, once each, the words outside the condemned blocks that may point to them.
    #[inline(never)]
    pub(super) fn visit_roots(&mut self, frame: Frame, visit: fn(&mut Self, u32)) {
        self.visit_frames(frame, self.runtime.lowest_changed_frame(), visit);

        let mut at = self.runtime.first_static_root();
        while at != self.runtime.stack_base {
            at = self.visit_block(at, visit);
        }

        self.visit_remembered(visit);
        if Part::Externals.is_linked() {
            self.visit_local_roots(visit);
        }
    }

    /// Visits the fields in `at..end` that the bitmap remembers.
    #[inline(always)]
    pub(super) fn visit_set_bits(&mut self, mut at: u32, end: u32, visit: fn(&mut Self, u32)) {
        loop {
            at = self.runtime.bits().next_set(at, end);
            if at >= end {
                return;
            }
            visit(self, at);
            at += 4;
        }
    }

    /// Visits the variables of the application's externals, local and global.
    #[inline(always)]
    fn visit_local_roots(&mut self, visit: fn(&mut Self, u32)) {
        // These have no address in the VM's terms, so each is visited in a word that has. The stack's
        // first is lent for that, since `visit` reads no frame.
        let spare = self.runtime.stack_base;
        let (mut link, mut then) = (self.runtime.local_roots, self.runtime.kept.global_roots);
        loop {
            if link.is_null() {
                link = core::mem::replace(&mut then, link);
            }
            // SAFETY: whoever chains a `LocalRoots` keeps it and its variables alive until it is unchained.
            let Some(roots) = (unsafe { link.as_ref() }) else {
                return;
            };
            let lent = self.runtime.load(spare);
            for index in 0..roots.count {
                // SAFETY: as above, and `index` is below `count`.
                unsafe {
                    let variable = roots.variables.add(index).read();
                    self.runtime.store(spare, variable.read().0);
                    visit(self, spare);
                    variable.write(Value(self.runtime.load(spare)));
                }
            }
            self.runtime.store(spare, lent);
            link = roots.next;
        }
    }

    /// Visits the fields that point to blocks in the block whose header is at `at`, and gives its end.
    #[inline(never)]
    pub(super) fn visit_block(&mut self, mut at: u32, visit: fn(&mut Self, u32)) -> u32 {
        let memory = self.runtime.memory;
        let header = Header(memory.load(at));
        at += 4;
        let end = at + 4 * header.words();
        match header.tag() {
            tag::ABSTRACT..tag::CUSTOM => {}
            tag::CUSTOM if Value(memory.load(at)).as_int() < kind::FIRST_TRACED => {}
            tag::SEGMENT if Part::Fibers.is_linked() => {
                let top = Frame::caller(memory, end - crate::interpreter::SEGMENT_TRAILER_BYTES);
                self.visit_frames(top, at, visit);
            }
            _ => {
                while at != end {
                    if memory.load(at) & 1 == 0 {
                        visit(self, at);
                    }
                    at += 4;
                }
            }
        }
        end
    }

    /// Visits the live slots of `frame` and its callers, down to the first that is not above `bottom`.
    /// Gives the base of that one.
    #[inline(never)]
    pub(super) fn visit_frames(
        &mut self,
        mut frame: Frame,
        bottom: u32,
        visit: fn(&mut Self, u32),
    ) -> u32 {
        let memory = self.runtime.memory;
        loop {
            let (mut bits, mut group) = (frame.mask, frame.base);
            let mut entry = 0;
            if Part::LargeFrames.is_linked() && bits & mask::MORE != 0 {
                entry = self.runtime.preamble().masks + 2 * u32::from(bits & !mask::MORE);
                bits = memory.load_unaligned(entry);
            }
            loop {
                let (mut live, mut slot) = (bits & !mask::MORE, group);
                while live != 0 {
                    if live & 1 != 0 && memory.load(slot) & 1 == 0 {
                        visit(self, slot);
                    }
                    live >>= 1;
                    slot += 4;
                }
                if !Part::LargeFrames.is_linked() || bits & mask::MORE == 0 {
                    break;
                }
                group += 4 * mask::SLOTS as u32;
                entry += 2;
                bits = memory.load_unaligned(entry);
            }
            if frame.base <= bottom {
                return frame.base;
            }
            frame = Frame::caller(memory, frame.base);
        }
    }
}
