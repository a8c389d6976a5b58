//! Effect handlers, on the one stack.
//!
//! A fiber is the frames above a [`fiber`] frame, which holds its handlers. Performing an
//! effect moves them to a segment in the heap, and resuming copies them back, so a waiting
//! fiber takes only what its frames hold. Links within frames are distances, and survive that.
//!
//! Each instruction here is the whole body of a function, and finds its arguments in slots. Its
//! operand is the cell that holds the exception which it may raise.

use super::calls::{self, Room};
use super::offsets::effect;
use super::{Registers, Way, unwind};
use crate::{Header, Memory, Runtime, Value, tag};
use ocaml_riot_image::layout::{fiber, stub};

/// After its frames, a segment has the offsets of its innermost trap and fiber.
pub(crate) const SEGMENT_TRAILER_BYTES: u32 = 8;
/// What a segment takes besides its frames.
const SEGMENT_BYTES: u32 = 4 + SEGMENT_TRAILER_BYTES;
/// A continuation, or an exception with one argument, with its header.
const PAIR_BYTES: u32 = 12;

const PARENT: u32 = 4 * fiber::PARENT as u32;
const TRAP: u32 = 4 * fiber::TRAP as u32;

impl Runtime {
    /// Whether fewer than `bytes` are free above the margin of the frame at `frame`.
    #[inline(always)]
    fn lacks(&self, frame: u32, bytes: u32) -> bool {
        frame.wrapping_add(bytes) > self.room
    }

    /// Allocates from room that has been checked for, and gives the first word.
    #[inline(always)]
    fn take(&mut self, bytes: u32) -> u32 {
        self.room -= bytes;
        self.heap_pointer()
    }

    /// Links the fiber frame at `base` to the fiber and the trap beneath it.
    #[inline(always)]
    fn link_fiber(&self, base: u32) {
        let links = [
            base.wrapping_sub(self.fiber),
            (base + TRAP).wrapping_sub(self.trap),
        ];
        self.store_words(base + PARENT, links);
    }

    #[inline(always)]
    fn unlink_fiber(&mut self, base: u32) {
        let [parent, trap] = self.load_words(base + PARENT);
        (self.trap, self.fiber) = ((base + TRAP).wrapping_sub(trap), base.wrapping_sub(parent));
    }

    /// The bytes of the frames in a segment.
    #[inline(always)]
    fn frame_bytes(&self, segment: u32) -> u32 {
        self.header(Value(segment))
            .bytes()
            .wrapping_sub(SEGMENT_TRAILER_BYTES)
    }

    /// Puts a segment's frames, of so many bytes, on the stack at `base`.
    #[inline(always)]
    fn reinstate(&mut self, segment: u32, bytes: u32, base: u32) {
        let end = segment.wrapping_add(bytes);
        copy_frames(self.memory, segment, end, base);
        self.link_fiber(base);
        let [trap, fiber] = self.load_words(end);
        (self.trap, self.fiber) = (base.wrapping_add(trap), base.wrapping_add(fiber));
    }

    /// Makes a segment, whose header goes `at`, of the frames from the fiber frame at `base` up
    /// to `top`. The word after the segment is overwritten.
    #[inline(always)]
    fn capture(&mut self, base: u32, top: u32, at: u32) {
        self.note_capture(base);
        let bytes = top.wrapping_sub(base);
        self.store(
            at,
            (bytes + SEGMENT_TRAILER_BYTES) << 8 | u32::from(tag::SEGMENT),
        );
        copy_frames(self.memory, base, top, at + 4);
        self.store_words(
            at + 4 + bytes,
            [self.trap.wrapping_sub(base), self.fiber.wrapping_sub(base)],
        );
        self.unlink_fiber(base);
    }
}

/// Copies `from..end`, which starts with a fiber's frame, to where it does not overlap. Up to
/// three words more are read and overwritten.
#[inline(always)]
fn copy_frames(memory: Memory, mut from: u32, end: u32, mut to: u32) {
    copy_block(memory, &mut from, &mut to);
    loop {
        copy_block(memory, &mut from, &mut to);
        if from >= end {
            return;
        }
    }
}

/// Copies four words, and steps past them. LLVM picks these instructions only when optimising for speed.
#[inline(always)]
fn copy_block(_memory: Memory, from: &mut u32, to: &mut u32) {
    #[cfg(target_arch = "arm")]
    // SAFETY: the callers checked for room, and the frame's margin or the heap's next word takes what
    // is copied beyond the frames. All are aligned words of the arena.
    unsafe {
        core::arch::asm!(
            "ldmia r0!, {{r2-r5}}", "stmia r1!, {{r2-r5}}",
            inout("r0") *from, inout("r1") *to, out("r2") _, out("r3") _, out("r4") _, out("r5") _,
            options(nostack, preserves_flags),
        );
    }
    #[cfg(not(target_arch = "arm"))]
    {
        _memory.copy_four(*from, *to);
        (*from, *to) = (from.wrapping_add(16), to.wrapping_add(16));
    }
}

/// Calls the effect handler of the fiber whose frame was at `base`, in its place.
#[inline(always)]
fn handle(runtime: &mut Runtime, base: u32, effect: u32, continuation: u32) -> Registers {
    let registers = Registers::at(runtime.memory, 0, base);
    let handler = registers.get(fiber::ON_EFFECT);
    runtime.store_words(base, [effect, continuation, Value::UNIT.0, handler]);
    calls::apply_in_place(registers, runtime, handler, 3, Room::Checked)
}

/// Raises `Unhandled`, from room that has been checked for.
#[cold]
#[inline(never)]
fn unhandled(registers: Registers, runtime: &mut Runtime, effect: u32) -> Registers {
    let at = runtime.take(PAIR_BYTES);
    runtime.store_words(
        at,
        [
            Header::new(0, 2).0,
            runtime.load(registers.operand(effect::CELL)),
            effect,
        ],
    );
    unwind::raise(runtime, at + 4)
}

#[cold]
#[inline(never)]
fn already_resumed(registers: Registers, runtime: &mut Runtime) -> Registers {
    runtime.stand_at(registers);
    unwind::raise(runtime, runtime.load(registers.operand(effect::CELL)))
}

/// Moves the running fiber to the heap, and calls its handler with the effect in slot 0.
#[inline(always)]
fn perform(registers: Registers, runtime: &mut Runtime) -> Registers {
    let (base, top) = (runtime.fiber, runtime.address(registers.frame));
    if base == 0 {
        if runtime.lacks(top, PAIR_BYTES) {
            return unwind::retry(registers, runtime, 0b1, PAIR_BYTES);
        }
        runtime.stand_at(registers);
        return unhandled(registers, runtime, registers.get(0));
    }
    let bytes = top.wrapping_sub(base);
    let needed = bytes.wrapping_add(PAIR_BYTES + SEGMENT_BYTES);
    if runtime.lacks(top, needed) {
        return unwind::retry(registers, runtime, 0b1, needed);
    }
    let end = runtime.heap_pointer();
    let at = runtime.take(needed);
    runtime.capture(base, top, at);
    runtime.store_words(
        end - PAIR_BYTES,
        [Header::new(tag::CONTINUATION, 2).0, at + 4, Value::UNIT.0],
    );
    handle(runtime, base, registers.get(0), end - 8)
}

/// Passes the effect in slot 0, with its continuation in slot 1, on to the next handler out.
///
/// The continuation's frames go back on the stack, to leave again with the fiber beneath them.
#[inline(never)]
fn reperform(registers: Registers, runtime: &mut Runtime) -> Registers {
    let (effect, continuation) = (registers.get(0), registers.get(1));
    let (base, outer, segment) = (
        runtime.address(registers.frame),
        runtime.fiber,
        runtime.load(continuation),
    );
    let inner = runtime.frame_bytes(segment);
    let bytes = if outer == 0 {
        0
    } else {
        base.wrapping_sub(outer) + inner
    };
    let needed = inner.wrapping_add(bytes).wrapping_add(SEGMENT_BYTES);
    if runtime.lacks(base, needed) {
        return unwind::retry(registers, runtime, 0b11, needed);
    }
    runtime.reinstate(segment, inner, base);
    if outer == 0 {
        runtime.store(continuation, Value::UNIT.0);
        runtime.stand_at(Registers::at(runtime.memory, 0, base + inner));
        return unhandled(registers, runtime, effect);
    }
    let end = runtime.heap_pointer();
    let (neighbour, at) = (runtime.load(end), runtime.take(bytes + SEGMENT_BYTES));
    runtime.capture(outer, base + inner, at);
    runtime.store(end, neighbour);
    runtime.set_field(Value(continuation), 0, Value(at + 4));
    handle(runtime, outer, effect, continuation)
}

/// On the stack in slot 0, calls the function in slot 1 with the argument in slot 2.
///
/// The stack is a segment, or a block of three handlers for a new fiber, or an int if it has
/// been resumed already.
#[inline(never)]
fn resume(registers: Registers, runtime: &mut Runtime) -> Registers {
    let (stack, closure, argument) = (registers.get(0), registers.get(1), registers.get(2));
    if Value(stack).is_int() {
        return already_resumed(registers, runtime);
    }
    let base = runtime.address(registers.frame);
    let is_new = runtime.tag(Value(stack)) != tag::SEGMENT;
    let bytes = if is_new {
        4 * fiber::SLOTS as u32
    } else {
        runtime.frame_bytes(stack)
    };
    if runtime.lacks(base, bytes) {
        return unwind::retry(registers, runtime, 0b111, bytes);
    }
    if is_new {
        let stubs = runtime.preamble().stubs;
        runtime.store_words::<{ fiber::PARENT }>(base, runtime.load_words(stack));
        registers.set(fiber::TRAP + 1, stubs + stub::FIBER_TRAP as u32);
        registers.set(fiber::OUTCOME, stubs + stub::FIBER_RETURN as u32);
        runtime.link_fiber(base);
        (runtime.trap, runtime.fiber) = (base + TRAP, base);
    } else {
        runtime.reinstate(stack, bytes, base);
    }
    runtime.store_words(base + bytes, [argument, closure]);
    calls::apply_in_place(
        Registers::at(runtime.memory, 0, base + bytes),
        runtime,
        closure,
        1,
        Room::Checked,
    )
}

/// Resumes a continuation, whose `perform` then returns a value. Operands name the slots of both,
/// so the instruction can also replace a tail call of the function that holds it.
#[inline(always)]
fn go_on(registers: Registers, runtime: &mut Runtime) -> Registers {
    let (continuation, value) = (
        registers.slot(effect::CONTINUATION),
        registers.slot(effect::VALUE),
    );
    let (base, segment) = (runtime.address(registers.frame), runtime.load(continuation));
    if Value(segment).is_int() {
        return already_resumed(registers, runtime);
    }
    let bytes = runtime.frame_bytes(segment);
    if runtime.lacks(base, bytes) {
        return collect_to_go_on(registers, runtime, bytes);
    }
    runtime.store(continuation, Value::UNIT.0);
    runtime.reinstate(segment, bytes, base);
    calls::leave(
        Registers::at(runtime.memory, 0, base + bytes),
        runtime,
        value,
    )
}

/// Collects so that [`go_on`] can run again. Only its two operands are live, so they wait in the
/// first two slots, which a fixed mask covers.
#[cold]
#[inline(never)]
fn collect_to_go_on(registers: Registers, runtime: &mut Runtime, bytes: u32) -> Registers {
    let frame = runtime.address(registers.frame);
    runtime.store_words(
        frame,
        [
            registers.slot(effect::CONTINUATION),
            registers.slot(effect::VALUE),
        ],
    );
    let after = unwind::retry(registers, runtime, 0b11, bytes);
    if after.pc == registers.pc {
        let [continuation, value] = runtime.load_words(frame);
        registers.set(registers.byte(effect::CONTINUATION), continuation);
        registers.set(registers.byte(effect::VALUE), value);
    }
    after
}

#[allow(non_snake_case)]
pub mod handlers {
    use super::*;

    #[inline(always)]
    pub fn Perform(registers: &mut Registers, runtime: &mut Runtime) -> Way {
        registers.divert(perform(*registers, runtime))
    }

    #[inline(always)]
    pub fn Reperform(registers: &mut Registers, runtime: &mut Runtime) -> Way {
        registers.divert(reperform(*registers, runtime))
    }

    #[inline(always)]
    pub fn Resume(registers: &mut Registers, runtime: &mut Runtime) -> Way {
        registers.divert(resume(*registers, runtime))
    }

    #[inline(always)]
    pub fn Continue(registers: &mut Registers, runtime: &mut Runtime) -> Way {
        registers.divert(go_on(*registers, runtime))
    }

    /// Ends the fiber whose frame this is, and passes its outcome to the handler in the given slot.
    #[inline(always)]
    pub fn LeaveFiber(registers: &mut Registers, runtime: &mut Runtime) -> Way {
        let handler = registers.slot(1);
        runtime.unlink_fiber(runtime.address(registers.frame));
        registers.set(0, registers.get(fiber::OUTCOME));
        registers.set(1, handler);
        registers.divert(calls::apply_in_place(
            *registers,
            runtime,
            handler,
            1,
            Room::Checked,
        ))
    }
}
