//! Knowing which frames have changed, so that a pause need not scan a deep stack.
//!
//! The return address of a frame near the top, the *watermark*, is replaced by that of a stub. While that
//! frame has not returned, its callers have not run. When it does return, the stub lowers the watermark.
//!
//! The stub has a copy of the true return point's bytes, so returning to it and walking past it are as
//! usual. Its instruction is `Halt`, which every interpreter has, and native code reads state 0 from it.
//! The true return address comes last.

use super::super::Frame;
use super::STUB;
use crate::Runtime;
use crate::interpreter::Registers;
use ocaml_riot_image::layout::return_point;

/// The offsets within the stub.
const CODE: u32 = return_point::BYTES as u32;
const LINK: u32 = CODE + 4;
pub(super) const STUB_BYTES: u32 = LINK + 4;

/// How far below the running frame the watermark is put. Each pause scans so much.
const DEPTH: u32 = 384;

impl Runtime {
    /// The base of the lowest frame that may have changed since the last pause.
    #[inline(always)]
    pub(in crate::collector) fn lowest_changed_frame(&self) -> u32 {
        self.pacer.watermark
    }

    #[inline(always)]
    fn stub(&self, offset: u32) -> u32 {
        self.pacer.tables + STUB + offset
    }

    /// Where the frame at `base` returns to in the program.
    #[inline(always)]
    pub(crate) fn link(&self, base: u32) -> u32 {
        self.load(match base == self.pacer.watermark {
            true => self.stub(LINK),
            false => base - 4,
        })
    }

    /// The watermark's frame must still be on the stack.
    #[inline(never)]
    pub(super) fn remove_watermark(&mut self) {
        let base = self.pacer.watermark;
        if base != self.stack_base {
            self.store(base - 4, self.link(base));
            self.pacer.watermark = self.stack_base;
        }
    }

    /// Moves the watermark to a little below the frame at `top`, whose callers point to no young block.
    #[inline(always)]
    pub(super) fn place_watermark(&mut self, top: u32) {
        self.remove_watermark();
        self.put_watermark_below(top);
    }

    #[inline(never)]
    fn put_watermark_below(&mut self, top: u32) {
        let depth = DEPTH;
        #[cfg(feature = "host")]
        let depth = self
            .pacer
            .stress
            .fuel
            .map_or(depth, |fuel| fuel as u32 % 64);
        let mut base = top;
        // A shallow stack is scanned whole.
        if top - self.stack_base < 2 * depth {
            base = self.stack_base;
        }
        while base != self.stack_base && top - base < depth {
            base = Frame::caller(self.memory, base).base;
        }
        if base != self.stack_base {
            let link = self.load(base - 4);
            self.store_words(self.stub(0), [self.load_unaligned(link - CODE), 0, link]);
            self.store(base - 4, self.stub(CODE));
        }
        self.pacer.watermark = base;
        self.pacer.cycle.frames = self.pacer.cycle.frames.min(base);
    }

    /// The watermark's frame is gone, and the one at `base` runs. The nursery gains nothing by that.
    #[cold]
    #[inline(never)]
    fn lower_watermark(&mut self, base: u32) {
        let earlier = self.pacer.watermark;
        self.put_watermark_below(base);
        self.hide_down_to(
            self.room
                .saturating_sub(earlier - self.pacer.watermark)
                .max(self.stack_base),
        );
    }

    /// For the interpreter, at a `Halt`: where the program goes on, if that is the stub's.
    #[inline(always)]
    pub fn past_watermark(&mut self, registers: Registers) -> Option<Registers> {
        (self.address(registers.pc) == self.stub(CODE)).then(|| {
            let (link, base) = (self.load(self.stub(LINK)), self.address(registers.frame));
            self.lower_watermark(base);
            Registers::at(self.memory, link, base)
        })
    }

    /// Whether the slot at `address` is in a frame that has not changed since the last pause.
    #[inline(always)]
    pub(crate) fn is_below_watermark(&self, address: u32) -> bool {
        address < self.pacer.watermark
    }

    /// An exception has left all frames above the one at `base`.
    #[inline(always)]
    pub(crate) fn note_unwinding(&mut self, base: u32) {
        if base < self.pacer.watermark {
            self.lower_watermark(base);
        }
    }

    /// The frames from `base` up are about to be copied to the heap, with their true return addresses.
    #[inline(always)]
    pub(crate) fn note_capture(&mut self, base: u32) {
        if base < self.pacer.watermark {
            self.store(self.pacer.watermark - 4, self.load(self.stub(LINK)));
            self.lower_watermark(base);
        }
    }
}
