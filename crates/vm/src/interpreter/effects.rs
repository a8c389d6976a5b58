//! Effect handlers, on the one stack.
//!
//! A fiber is the frames above a [`fiber`] frame, which holds its handlers. Performing an
//! effect moves them to a segment in the heap, and resuming copies them back, so a waiting
//! fiber takes only what its frames hold. Links within frames are distances, and survive that.
//!
//! Each instruction here is the whole body of a function, and finds its arguments in slots.

use super::{Registers, calls, unwind};
use crate::{Header, Runtime, Value, tag};
use ocaml_riot_image::layout::{fiber, stub};

/// After its frames, a segment has the offsets of its innermost trap and fiber.
pub(crate) const SEGMENT_TRAILER_BYTES: u32 = 8;

/// The words of a continuation, or of an exception with one argument, with the header.
const PAIR_BYTES: u32 = 12;

const fn slot(index: usize) -> u32 {
    4 * index as u32
}

impl Runtime {
    /// Allocates from room that has been checked for.
    #[inline(always)]
    fn take(&mut self, tag: u8, bytes: u32) -> u32 {
        self.room -= bytes + 4;
        let start = self.heap_pointer();
        self.store(start, Header::new(tag, bytes / 4).0);
        start + 4
    }

    #[inline(always)]
    fn take_pair(&mut self, tag: u8, first: u32, second: u32) -> u32 {
        let pair = self.take(tag, 8);
        self.store(pair, first);
        self.store(pair + 4, second);
        pair
    }

    #[inline(always)]
    fn lacks(&self, frame: u32, bytes: u32) -> bool {
        (self.room.wrapping_sub(frame).wrapping_sub(bytes) as i32) < 0
    }

    /// Makes the frame at `base` the innermost fiber's.
    #[inline(always)]
    fn link_fiber(&mut self, base: u32) {
        self.store(base + slot(fiber::PARENT), base.wrapping_sub(self.fiber));
        self.fiber = base;
        unwind::link_trap(self, base + slot(fiber::TRAP));
    }

    #[inline(always)]
    fn unlink_fiber(&mut self, base: u32) {
        self.fiber = base.wrapping_sub(self.load(base + slot(fiber::PARENT)));
        unwind::unlink_trap(self, base + slot(fiber::TRAP));
    }

    /// The bytes of the frames in a segment.
    #[inline(always)]
    fn frame_bytes(&self, segment: u32) -> u32 {
        (4 * self.header(Value(segment)).fields()).saturating_sub(SEGMENT_TRAILER_BYTES)
    }

    /// Puts a segment's frames on the stack at `base`, and gives their end.
    #[inline(always)]
    fn reinstate(&mut self, segment: u32, base: u32) -> u32 {
        let bytes = self.frame_bytes(segment);
        self.copy_frames(segment, base, bytes);
        self.link_fiber(base);
        self.trap = base + self.load(segment + bytes);
        self.fiber = base + self.load(segment + bytes + 4);
        base + bytes
    }

    /// Copies frames that start with a fiber's, to where they do not overlap.
    #[inline(always)]
    fn copy_frames(&self, from: u32, to: u32, bytes: u32) {
        let (mut from, mut to, end) = (from, to, from + bytes);
        let block = |from: u32, to: u32| {
            // SAFETY: both are four aligned words within the frames.
            unsafe {
                self.pointer::<[u32; 4]>(to)
                    .write(self.pointer::<[u32; 4]>(from).read())
            }
        };
        // There are more than four words, so the last block can overlap the one before.
        block(end - 16, to + bytes - 16);
        while from < end - 16 {
            block(from, to);
            (from, to) = (crate::memory::opaque(from + 16), to + 16);
        }
    }
}

/// Moves the frames in `base..top` into `continuation`, and calls the handler of the fiber at `base`.
#[inline(always)]
fn suspend(
    runtime: &mut Runtime,
    base: u32,
    top: u32,
    effect: u32,
    continuation: u32,
) -> Registers {
    let bytes = top - base;
    let segment = runtime.take(tag::SEGMENT, bytes + SEGMENT_TRAILER_BYTES);
    runtime.copy_frames(base, segment, bytes);
    runtime.store(segment + bytes, runtime.trap - base);
    runtime.store(segment + bytes + 4, runtime.fiber - base);
    runtime.set_field(Value(continuation), 0, Value(segment));
    runtime.unlink_fiber(base);

    let registers = Registers::at(runtime.memory, 0, base);
    let handler = registers.get(fiber::ON_EFFECT);
    registers.set(0, effect);
    registers.set(1, continuation);
    registers.set(2, Value::UNIT.0);
    registers.set(3, handler);
    calls::apply_in_place(registers, runtime, handler, 3, true)
}

fn unhandled(runtime: &mut Runtime, constructor: u32, effect: u32) -> Registers {
    let exception = runtime.take_pair(0, constructor, effect);
    unwind::raise(runtime, exception)
}

/// The bytes that it takes to suspend a fiber which will end at `top`.
#[inline(always)]
fn suspension_bytes(runtime: &Runtime, top: u32) -> u32 {
    let frames = if runtime.fiber == 0 {
        0
    } else {
        top - runtime.fiber
    };
    frames + SEGMENT_TRAILER_BYTES + 4 + PAIR_BYTES
}

/// Slots: the effect, and the constructor `Unhandled`.
#[inline(never)]
fn perform(registers: Registers, runtime: &mut Runtime) -> Registers {
    let top = runtime.address(registers.frame);
    let needed = suspension_bytes(runtime, top);
    if runtime.lacks(top, needed) {
        return unwind::retry(registers, runtime, 0b11, needed);
    }
    if runtime.fiber == 0 {
        runtime.stand_at(registers);
        return unhandled(runtime, registers.get(1), registers.get(0));
    }
    let continuation = runtime.take_pair(tag::CONTINUATION, Value::UNIT.0, Value::UNIT.0);
    suspend(runtime, runtime.fiber, top, registers.get(0), continuation)
}

/// Slots: the effect, its continuation, and the constructor `Unhandled`.
///
/// The continuation's frames go back on the stack, to leave again with the fiber beneath them.
#[inline(never)]
fn reperform(registers: Registers, runtime: &mut Runtime) -> Registers {
    let (effect, continuation, constructor) =
        (registers.get(0), registers.get(1), registers.get(2));
    let (base, segment) = (runtime.address(registers.frame), runtime.load(continuation));
    let bytes = runtime.frame_bytes(segment);
    let needed = bytes + suspension_bytes(runtime, base + bytes);
    if runtime.lacks(base, needed) {
        return unwind::retry(registers, runtime, 0b111, needed);
    }
    let outer = runtime.fiber;
    let top = runtime.reinstate(segment, base);
    if outer == 0 {
        runtime.store(continuation, Value::UNIT.0);
        runtime.stand_at(Registers::at(runtime.memory, 0, top));
        return unhandled(runtime, constructor, effect);
    }
    suspend(runtime, outer, top, effect, continuation)
}

/// Slots: a stack, a function, its argument, and the exception `Continuation_already_resumed`.
///
/// The stack is a segment, or a block of three handlers for a new fiber, or an int. An int for
/// the function stands for the identity.
#[inline(never)]
fn resume(registers: Registers, runtime: &mut Runtime) -> Registers {
    let (stack, closure, argument) = (registers.get(0), registers.get(1), registers.get(2));
    if Value(stack).is_int() {
        runtime.stand_at(registers);
        return unwind::raise(runtime, registers.get(3));
    }
    let base = runtime.address(registers.frame);
    let is_new = runtime.tag(Value(stack)) != tag::SEGMENT;
    let bytes = if is_new {
        slot(fiber::SLOTS)
    } else {
        runtime.frame_bytes(stack)
    };
    if runtime.lacks(base, bytes) {
        return unwind::retry(registers, runtime, 0b1111, bytes);
    }
    if is_new {
        let stubs = runtime.preamble().stubs;
        runtime.copy_words(stack, base, slot(fiber::PARENT));
        registers.set(fiber::TRAP + 1, stubs + stub::FIBER_TRAP as u32);
        registers.set(fiber::OUTCOME, stubs + stub::FIBER_RETURN as u32);
        runtime.link_fiber(base);
    } else {
        runtime.reinstate(stack, base);
    }
    let callee = Registers::at(runtime.memory, 0, base + bytes);
    if Value(closure).is_int() {
        return calls::leave(callee, runtime, argument);
    }
    callee.set(0, argument);
    callee.set(1, closure);
    calls::apply_in_place(callee, runtime, closure, 1, true)
}

#[allow(non_snake_case)]
pub mod handlers {
    use super::*;

    #[inline(always)]
    pub fn Perform(registers: &mut Registers, runtime: &mut Runtime) -> bool {
        registers.divert(perform(*registers, runtime))
    }

    #[inline(always)]
    pub fn Reperform(registers: &mut Registers, runtime: &mut Runtime) -> bool {
        registers.divert(reperform(*registers, runtime))
    }

    #[inline(always)]
    pub fn Resume(registers: &mut Registers, runtime: &mut Runtime) -> bool {
        registers.divert(resume(*registers, runtime))
    }

    /// Ends the fiber whose frame this is, and passes its outcome to the handler in the given slot.
    #[inline(always)]
    pub fn LeaveFiber(registers: &mut Registers, runtime: &mut Runtime) -> bool {
        let handler = registers.slot(1);
        runtime.unlink_fiber(runtime.address(registers.frame));
        registers.set(0, registers.get(fiber::OUTCOME));
        registers.set(1, handler);
        registers.divert(calls::apply_in_place(*registers, runtime, handler, 1, true))
    }
}
