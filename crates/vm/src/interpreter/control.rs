//! The handlers for moves, jumps, traps, large blocks and calls of primitives.

#![allow(non_snake_case)]

use super::offsets::{make_block, primitive, push_trap, raise};
use super::registers::Output;
use super::{Registers, Way, unwind};
use crate::collector::Frame;
use crate::operations::{Context, add, reserve};
use crate::runtime::Pending;
use crate::{Arguments, Part, Result, Runtime, Value, Vm};
use ocaml_riot_image::Field;

#[inline(always)]
pub fn Move(registers: &mut Registers, _: &mut Runtime) -> Way {
    registers.finish(2, registers.slot(1))
}

/// Two moves, one after the other.
#[inline(always)]
pub fn Move2(registers: &mut Registers, _: &mut Runtime) -> Way {
    registers.set(registers.byte(2), registers.slot(1));
    registers.finish(4, registers.slot(3))
}

#[inline(always)]
pub fn MovePair(registers: &mut Registers, _: &mut Runtime) -> Way {
    registers.finish(2, registers.pair(1))
}

/// The first two fields of a block, such as the head and the tail of a list.
#[inline(always)]
pub fn Fields01(registers: &mut Registers, runtime: &mut Runtime) -> Way {
    let block = Value(registers.slot(1));
    let (first, second) = (runtime.field(block, 0).0, runtime.field(block, 1).0);
    registers.set(registers.byte(2), first);
    registers.finish(3, second)
}

/// Any two fields of a block.
#[inline(always)]
pub fn GetFields(registers: &mut Registers, runtime: &mut Runtime) -> Way {
    let block = Value(registers.slot(1));
    let field = |offset| runtime.field(block, registers.byte(offset) as u32).0;
    let (first, second) = (field(2), field(4));
    registers.set(registers.byte(3), first);
    registers.finish(5, second)
}

#[inline(always)]
pub fn ConstByte(registers: &mut Registers, _: &mut Runtime) -> Way {
    registers.finish(2, registers.word(Field::Byte, 1))
}

#[inline(always)]
pub fn ConstHalf(registers: &mut Registers, _: &mut Runtime) -> Way {
    registers.finish(3, registers.word(Field::Half, 1))
}

#[inline(always)]
pub fn ConstWord(registers: &mut Registers, _: &mut Runtime) -> Way {
    registers.finish(5, registers.word(Field::Word, 1))
}

#[inline(always)]
pub fn ConstPair(registers: &mut Registers, _: &mut Runtime) -> Way {
    registers.finish(9, registers.operand::<u64>(1))
}

#[inline(always)]
pub fn Jump(registers: &mut Registers, _: &mut Runtime) -> Way {
    registers.jump(1)
}

#[inline(always)]
pub fn JumpFar(registers: &mut Registers, _: &mut Runtime) -> Way {
    registers.skip(registers.operand::<i32>(1) as isize)
}

#[inline(always)]
pub fn MoveJump(registers: &mut Registers, _: &mut Runtime) -> Way {
    registers.set(registers.byte(2), registers.slot(1));
    registers.jump(3)
}

/// The end of a `for` loop: unless the counter is at the limit, adds to it and jumps.
#[inline(always)]
fn step(registers: &mut Registers, limit: Field) -> Way {
    let (counter, amount) = (registers.byte(1), 2 + limit.bytes() as isize);
    let count = registers.get(counter);
    if count == registers.word(limit, 2) {
        return registers.skip(amount + 3);
    }
    registers.set(counter, add(count, registers.word(Field::Signed, amount)));
    registers.jump(amount + 1)
}

#[inline(always)]
pub fn Step(registers: &mut Registers, _: &mut Runtime) -> Way {
    step(registers, Field::Slot)
}

#[inline(always)]
pub fn StepHalf(registers: &mut Registers, _: &mut Runtime) -> Way {
    step(registers, Field::Half)
}

#[inline(always)]
pub fn SwitchInt(registers: &mut Registers, _: &mut Runtime) -> Way {
    // A tagged int is one more than the offset of its entry.
    registers.jump((registers.slot(1) as i32 as isize).wrapping_add(3))
}

#[inline(always)]
pub fn SwitchTag(registers: &mut Registers, runtime: &mut Runtime) -> Way {
    registers.jump(4 + 2 * isize::from(runtime.tag(Value(registers.slot(1)))))
}

/// The entries for ints come first, and the second operand is their size in bytes.
#[inline(always)]
pub fn Switch(registers: &mut Registers, runtime: &mut Runtime) -> Way {
    let value = Value(registers.slot(1));
    let entry = match value.is_int() {
        true => value.0.wrapping_sub(1),
        false => registers
            .word(Field::Half, 2)
            .wrapping_add(2 * u32::from(runtime.tag(value))),
    };
    registers.jump((entry as i32 as isize).wrapping_add(6))
}

#[inline(always)]
pub fn MakeBlock(registers: &mut Registers, runtime: &mut Runtime) -> Way {
    let count = registers.byte(make_block::COUNT);
    let context = &mut Context {
        frame: runtime.address(registers.frame),
        runtime,
    };
    match reserve(context, registers.operand(make_block::TAG), count as u32) {
        Ok(block) => {
            registers.copy_list(make_block::COUNT, runtime.pointer(block.0));
            registers.set(registers.byte(make_block::RESULT), block.0);
            registers.skip(make_block::LIST + count as isize)
        }
        Err(fault) => registers.divert(unwind::fail(*registers, runtime, fault, make_block::MASK)),
    }
}

#[inline(always)]
pub fn PushTrap(registers: &mut Registers, runtime: &mut Runtime) -> Way {
    let slot = registers.byte(push_trap::TRAP);
    registers.set(slot + 1, runtime.address(registers.pc));
    unwind::link_trap(runtime, runtime.address(registers.frame.wrapping_add(slot)));
    registers.skip(push_trap::END)
}

#[inline(always)]
pub fn PopTrap(registers: &mut Registers, runtime: &mut Runtime) -> Way {
    unwind::unlink_trap(runtime, runtime.trap);
    registers.skip(2)
}

#[inline(always)]
pub fn Raise(registers: &mut Registers, runtime: &mut Runtime) -> Way {
    let exception = registers.slot(raise::EXCEPTION);
    registers.divert(unwind::raise_here(*registers, runtime, exception))
}

#[inline(always)]
pub fn RaiseWord(registers: &mut Registers, runtime: &mut Runtime) -> Way {
    let exception = registers.operand(raise::EXCEPTION);
    registers.divert(unwind::raise_here(*registers, runtime, exception))
}

#[inline(always)]
pub fn Primitive<B>(registers: &mut Registers, vm: &mut Vm<B>) -> Way {
    match call_primitive(*registers, vm) {
        Ok(word) => finish_primitive(registers, word),
        Err(_) => registers.divert(primitive_stopped(*registers, vm, Width::Word)),
    }
}

#[inline(always)]
pub fn PrimitivePair<B>(registers: &mut Registers, vm: &mut Vm<B>) -> Way {
    match call_primitive(*registers, vm) {
        Ok(low) => finish_primitive(registers, u64::from(low) | u64::from(vm.high) << 32),
        Err(_) => registers.divert(primitive_stopped(*registers, vm, Width::Pair)),
    }
}

/// The arguments of the `Primitive` instruction that `registers` stand at.
#[inline(always)]
pub(crate) fn arguments(registers: Registers) -> Arguments {
    Arguments {
        frame: registers.frame,
        next: registers.pc.wrapping_add(primitive::LIST as usize),
    }
}

#[inline(always)]
fn call_primitive<B>(registers: Registers, vm: &mut Vm<B>) -> Result<u32> {
    vm.floor = vm.address(registers.frame);
    let number: u16 = registers.operand(primitive::NUMBER);
    // SAFETY: the verifier bounded the number by the table that the VM was made with.
    let entry = unsafe { vm.primitives.add(number.into()).read() };
    vm.note_primitive(registers, arguments(registers));
    entry(vm, arguments(registers)).inspect(|_| vm.move_on())
}

#[inline(always)]
fn finish_primitive(registers: &mut Registers, result: impl Output) -> Way {
    result.write(*registers, registers.byte(primitive::RESULT));
    registers.skip(registers.byte(primitive::COUNT) as isize);
    registers.skip(primitive::LIST)
}

/// How many slots the result of a primitive takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    Word,
    Pair,
}

/// Deals with a primitive that gave no result: raises, exits, or collects and then finishes the call.
///
/// A primitive that lacks memory says only how large the allocation was that failed, and may have
/// made others before. So the program is out of memory only if it fails again after a full collection.
/// Before that it is tried with all of the gap that the pacer hides.
#[cold]
#[inline(never)]
pub(super) fn primitive_stopped<B>(
    registers: Registers,
    vm: &mut Vm<B>,
    result: Width,
) -> Registers {
    let after = conclude_primitive(registers, vm, result);
    vm.cover_gap();
    after
}

#[inline(always)]
fn conclude_primitive<B>(mut registers: Registers, vm: &mut Vm<B>, result: Width) -> Registers {
    let frame = Frame::of_primitive(vm.memory, arguments(registers));
    let mut attempts = 0;
    loop {
        let (bytes, full, again) = match vm.pending {
            Pending::Raise(exception) => return unwind::raise(vm, exception.0),
            Pending::Memory(bytes) => (bytes, attempts > 0, true),
            Pending::Collect { full } if Part::ForcedCollections.is_linked() => (0, full, false),
            Pending::Collect { .. } | Pending::Exit(_) => return unwind::halt(registers, vm),
        };
        if !(attempts == 1 && vm.is_paced() && vm.uncover_gap()) {
            if attempts == 2 || !vm.find_room(frame, bytes, full) {
                return unwind::exhausted(vm, frame.base, bytes);
            }
            attempts += 1;
        }
        if let Ok(word) = if again {
            call_primitive(registers, vm)
        } else {
            vm.move_on();
            Ok(Value::UNIT.0)
        } {
            if result == Width::Pair {
                registers.set(registers.byte(primitive::RESULT) + 1, vm.high);
            }
            finish_primitive(&mut registers, word);
            return registers;
        }
    }
}
