//! Exceptions, and the other ways in which an instruction does not simply finish.
//!
//! A trap is two slots: the distance to the trap before it, and the address of the
//! `PushTrap` that made it, whose operands lead to the frame and the handler.

use super::Registers;
use super::offsets::push_trap;
use crate::collector::Frame;
use crate::operations::Fault;
use crate::{Predefined, Runtime};
use ocaml_riot_image::layout::stub;

/// Makes the two slots at `trap` the innermost trap.
#[inline(always)]
pub(super) fn link_trap(runtime: &mut Runtime, trap: u32) {
    runtime.store(trap, trap.wrapping_sub(runtime.trap));
    runtime.trap = trap;
}

/// Drops the trap at `trap`, and those within it.
#[inline(always)]
pub(super) fn unlink_trap(runtime: &mut Runtime, trap: u32) {
    runtime.trap = trap.wrapping_sub(runtime.load(trap));
}

/// Goes to the innermost handler. The entry function has one around all that can raise.
#[inline(never)]
pub(super) fn raise(runtime: &mut Runtime, exception: u32) -> Registers {
    runtime.note_raise(exception);
    let trap = runtime.trap;
    unlink_trap(runtime, trap);
    let mut registers = Registers::at(runtime.memory, runtime.load(trap.wrapping_add(4)), trap);
    registers.frame = registers
        .frame
        .wrapping_sub(registers.byte(push_trap::TRAP));
    runtime.note_unwinding(runtime.address(registers.frame));
    registers.set(registers.byte(push_trap::EXCEPTION), exception);
    registers.jump(push_trap::HANDLER);
    registers
}

#[inline(always)]
pub(super) fn halt(registers: Registers, runtime: &Runtime) -> Registers {
    Registers {
        pc: runtime.pointer::<u8>(runtime.preamble().stubs + stub::HALT as u32),
        ..registers
    }
}

/// Handles the fault of an operation. If the instruction allocates, `mask` is the offset of its mask.
#[inline(always)]
pub(super) fn fail(
    registers: Registers,
    runtime: &mut Runtime,
    fault: Fault,
    mask: isize,
) -> Registers {
    runtime.stand_at(registers);
    match fault {
        Fault::OutOfBounds => out_of_bounds(runtime),
        Fault::DivisionByZero => raise(runtime, runtime.predefined(Predefined::DivisionByZero).0),
        Fault::Full(bytes) => retry(registers, runtime, registers.operand(mask), bytes),
    }
}

#[cold]
#[inline(never)]
fn out_of_bounds(runtime: &mut Runtime) -> Registers {
    raise(runtime, runtime.preamble().out_of_bounds)
}

/// Collects until `bytes` are free and stays at the instruction, or raises.
#[cold]
#[inline(never)]
pub(super) fn retry(
    registers: Registers,
    runtime: &mut Runtime,
    mask: u16,
    bytes: u32,
) -> Registers {
    let base = runtime.address(registers.frame);
    runtime.stand_at(registers);
    if runtime.find_room(Frame { base, mask }, bytes, false) {
        runtime.move_on();
        return registers;
    }
    exhausted(runtime, base, bytes)
}

/// Stack and heap have met. Raises `Stack_overflow` or `Out_of_memory`, by which is the larger.
#[inline(always)]
pub(super) fn exhausted(runtime: &mut Runtime, frame: u32, wanted: u32) -> Registers {
    #[cfg(feature = "host")]
    {
        runtime.was_exhausted = true;
    }
    runtime.lacked_room = true;
    let stack_is_larger = frame - runtime.stack_base > runtime.heap_bytes().saturating_add(wanted);
    let exception = if stack_is_larger {
        Predefined::StackOverflow
    } else {
        Predefined::OutOfMemory
    };
    raise(runtime, runtime.predefined(exception).0)
}
