//! Exceptions, and the other ways in which an instruction does not simply finish.
//!
//! A trap is two slots: the distance to the trap before it, and the address of the
//! `PushTrap` that made it, whose operands lead to the frame and the handler. They also say
//! for which [keys](key) no backtrace is needed.

use super::Registers;
use super::offsets::{push_trap, raise};
use crate::collector::Frame;
use crate::operations::Fault;
use crate::{Part, Predefined, Runtime};
use ocaml_riot_image::layout::{key, stub};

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

/// The `PushTrap` that made `trap`, with the trap's slots as its frame.
#[inline(always)]
pub(super) fn maker(runtime: &Runtime, trap: u32) -> Registers {
    Registers::at(runtime.memory, runtime.load(trap.wrapping_add(4)), trap)
}

/// Whether the handler of the `PushTrap` at `maker` is sure to need no backtrace for `key`.
#[inline(always)]
fn drops(maker: Registers, key: u16) -> bool {
    !cfg!(feature = "monitor") || maker.operand::<u16>(push_trap::DROPS) & key != 0
}

/// Whether a raise with `key` has nothing to do but to go to the innermost handler, which `maker` set up.
#[inline(always)]
pub(super) fn is_plain(runtime: &Runtime, maker: Registers, key: u16) -> bool {
    Part::Handlers.is_linked()
        && drops(maker, key)
        && !runtime.is_below_watermark(runtime.address(maker.frame))
}

/// Goes to the handler of the trap that `maker` set up.
#[inline(always)]
fn catch(runtime: &mut Runtime, mut maker: Registers, exception: u32) -> Registers {
    unlink_trap(runtime, runtime.address(maker.frame));
    maker.frame = maker.frame.wrapping_sub(maker.byte(push_trap::TRAP));
    maker.set(maker.byte(push_trap::EXCEPTION), exception);
    maker.jump(push_trap::HANDLER);
    maker
}

/// Runs the `Raise` or the `RaiseWord` at `registers`.
#[inline(always)]
pub(super) fn raise_here(registers: Registers, runtime: &mut Runtime, exception: u32) -> Registers {
    let (maker, key) = (maker(runtime, runtime.trap), registers.operand(raise::KEY));
    if is_plain(runtime, maker, key) {
        return catch(runtime, maker, exception);
    }
    runtime.stand_at(registers);
    raise_with_key(runtime, exception, key)
}

/// Raises on the VM's own account, from where the monitor stands.
#[inline(always)]
pub(super) fn raise(runtime: &mut Runtime, exception: u32) -> Registers {
    raise_with_key(runtime, exception, key::FAILURE)
}

/// Goes to the handler that is to have the exception, and records its way from where the monitor stands
/// unless it will be dropped. The entry function has a handler around all that can raise.
#[cold]
#[inline(never)]
pub(super) fn raise_with_key(runtime: &mut Runtime, exception: u32, key: u16) -> Registers {
    let mut trap = runtime.trap;
    while !drops(maker(runtime, trap), key) {
        let passes: u16 = maker(runtime, trap).operand(push_trap::PASSES);
        if !Part::Handlers.is_linked() || passes & key == 0 {
            trap = runtime.trap;
            runtime.record(exception, key);
            break;
        }
        trap = trap.wrapping_sub(runtime.load(trap));
    }
    runtime.move_on();
    let handler = catch(runtime, maker(runtime, trap), exception);
    runtime.note_unwinding(runtime.address(handler.frame));
    handler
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
    match fault {
        Fault::OutOfBounds => out_of_bounds(registers, runtime),
        Fault::DivisionByZero => {
            runtime.stand_at(registers);
            raise(runtime, runtime.predefined(Predefined::DivisionByZero).0)
        }
        Fault::Full(bytes) => retry(registers, runtime, registers.operand(mask), bytes),
    }
}

#[cold]
#[inline(never)]
fn out_of_bounds(registers: Registers, runtime: &mut Runtime) -> Registers {
    runtime.stand_at(registers);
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
#[inline(never)]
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
