//! Calls and returns.
//!
//! A callee's frame starts within its caller's, just above the return address. Its first slots
//! are its arguments. A closure comes last, so a function that captures nothing ignores it.
//!
//! A partial application is a closure of arity 0 that holds another closure, which is never
//! itself partial, and its first arguments.

use super::{Registers, Way, unwind};
use crate::{Header, Part, Runtime, Value, tag};
use ocaml_riot_image::layout::{function, return_point, stub};

/// Returns `result` from the running function.
#[inline(always)]
pub(super) fn finish_call(registers: &mut Registers, runtime: &Runtime, result: u32) -> Way {
    let link = runtime.load(runtime.address(registers.frame).wrapping_sub(4));
    registers.pc = runtime.pointer::<u8>(link);
    let (slots, way) = (
        registers.byte(-(return_point::FRAME as isize)),
        registers.fetch(),
    );
    registers.frame = registers.frame.wrapping_sub(slots);
    registers.set(registers.byte(-(return_point::RESULT as isize)), result);
    way
}

/// The same for a slow path, which takes and gives the registers by value.
#[inline(always)]
pub(super) fn leave(mut registers: Registers, runtime: &Runtime, result: u32) -> Registers {
    finish_call(&mut registers, runtime, result);
    registers
}

/// Reads the slots that `N` bytes from `offset` name.
#[inline(always)]
fn arguments<const N: usize>(registers: Registers, offset: isize) -> [u32; N] {
    // Spelled out, since a loop is not unrolled when optimising for size.
    let mut words = [0; N];
    macro_rules! each { ($($index:literal)*) => { $(if let Some(word) = words.get_mut($index) { *word = registers.slot(offset + $index) })* } }
    each!(0 1 2 3 4);
    words
}

#[inline(always)]
fn pass<const N: usize>(callee: Registers, words: [u32; N]) {
    macro_rules! each { ($($index:literal)*) => { $(if let Some(&word) = words.get($index) { callee.set($index, word) })* } }
    each!(0 1 2 3 4);
}

/// Starts a frame for the call instruction that is `length` bytes long.
#[inline(always)]
fn push_frame(registers: Registers, runtime: &Runtime, length: isize) -> Registers {
    let frame = registers
        .frame
        .wrapping_add(registers.byte(length - return_point::FRAME as isize));
    let link = runtime.address(registers.pc.wrapping_offset(length));
    runtime.store(runtime.address(frame).wrapping_sub(4), link);
    Registers { frame, ..registers }
}

/// Starts a frame for a call whose list of slots is at `list`, and copies those into it.
#[inline(always)]
fn push_frame_with_list(
    registers: Registers,
    runtime: &Runtime,
    list: isize,
) -> (Registers, usize) {
    let count = registers.byte(list);
    let callee = push_frame(
        registers,
        runtime,
        list + 1 + (count + return_point::BYTES) as isize,
    );
    registers.copy_list(list, callee.frame);
    (callee, count)
}

impl Registers {
    /// Copies the slots in the non-empty list at `list` to the words at `to`, which overlap none of them.
    #[inline(always)]
    pub(super) fn copy_list(self, list: isize, to: *mut u32) {
        let mut index = self.byte(list);
        loop {
            let word = self.slot(list + index as isize);
            index = index.wrapping_sub(1);
            Self { frame: to, ..self }.set(index, word);
            if index as isize <= 0 {
                break;
            }
        }
    }

    /// The function that this call instruction names.
    #[inline(always)]
    fn callee(self) -> *const u8 {
        self.pc
            .wrapping_offset((self.operand::<i32>(0) >> 8) as isize)
    }
}

/// Enters a function whose frame is ready, if the stack has room for it.
#[inline(always)]
pub(super) fn enter(callee: Registers, runtime: &mut Runtime) -> Registers {
    if runtime.address(callee.frame) <= runtime.room {
        return callee;
    }
    grow_stack(callee, runtime)
}

#[cold]
#[inline(never)]
fn grow_stack(callee: Registers, runtime: &mut Runtime) -> Registers {
    unwind::retry(
        callee,
        runtime,
        callee.operand(-(function::MASK as isize)),
        0,
    )
}

#[inline(always)]
fn call<const N: usize>(registers: &mut Registers, runtime: &mut Runtime) -> Way {
    let (pc, words) = (registers.callee(), arguments::<N>(*registers, 4));
    let (way, room) = (Registers { pc, ..*registers }.fetch(), runtime.room);
    let callee = push_frame(*registers, runtime, (4 + N + return_point::BYTES) as isize);
    pass(callee, words);
    *registers = Registers { pc, ..callee };
    if runtime.address(callee.frame) <= room {
        return way;
    }
    registers.divert(grow_stack(*registers, runtime))
}

#[inline(always)]
fn tail_call<const N: usize>(registers: &mut Registers) -> Way {
    let (pc, words) = (registers.callee(), arguments::<N>(*registers, 4));
    registers.pc = pc;
    let way = registers.fetch();
    pass(*registers, words);
    way
}

/// The code of a closure, and its arity.
#[inline(always)]
pub(super) fn code(runtime: &Runtime, closure: u32) -> (u32, usize) {
    let code = runtime.load(closure);
    (
        code,
        runtime
            .load_unaligned::<u8>(code.wrapping_sub(function::ARITY as u32))
            .into(),
    )
}

/// Whether a frame is known to have its margin: room above it for the program's largest frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Room {
    Unchecked,
    Checked,
}

/// Applies `closure`, which is in slot `count`, to the slots before it.
#[inline(always)]
pub(super) fn apply_in_place(
    callee: Registers,
    runtime: &mut Runtime,
    closure: u32,
    count: usize,
    room: Room,
) -> Registers {
    let (code, arity) = code(runtime, closure);
    if arity == count && (room == Room::Checked || runtime.address(callee.frame) <= runtime.room) {
        return Registers {
            pc: runtime.pointer::<u8>(code),
            ..callee
        };
    }
    apply_otherwise(callee.frame, runtime, count)
}

/// Calls a closure. The instruction names `N` slots: the arguments, and then the closure.
#[inline(always)]
fn apply<const N: usize>(registers: &mut Registers, runtime: &mut Runtime) -> Way {
    let words = arguments::<N>(*registers, 1);
    let callee = push_frame(*registers, runtime, (1 + N + return_point::BYTES) as isize);
    pass(callee, words);
    registers.divert(apply_in_place(
        callee,
        runtime,
        words[N - 1],
        N - 1,
        Room::Unchecked,
    ))
}

#[inline(always)]
fn tail_apply<const N: usize>(registers: &mut Registers, runtime: &mut Runtime) -> Way {
    let words = arguments::<N>(*registers, 1);
    pass(*registers, words);
    registers.divert(apply_in_place(
        *registers,
        runtime,
        words[N - 1],
        N - 1,
        Room::Checked,
    ))
}

/// Applies a closure that is partial, takes another number of arguments or lacks stack.
#[inline(never)]
fn apply_otherwise(frame: *mut u32, runtime: &mut Runtime, count: usize) -> Registers {
    let base = runtime.address(frame);
    let words = |count: usize| 4 * count as u32;
    let has_partials = Part::PartialApplications.is_linked();
    loop {
        let outer = Registers {
            pc: core::ptr::null(),
            frame,
        }
        .get(count);
        let (mut closure, mut held) = (outer, 0);
        if has_partials && code(runtime, outer).1 == 0 {
            closure = runtime.load(outer + 4);
            held = (runtime.header(Value(outer)).fields() as usize).wrapping_sub(2);
        }
        let (entry, arity) = code(runtime, closure);
        let total = held.wrapping_add(count);
        let mut registers = Registers::at(runtime.memory, entry, base);

        // Enough for a partial application, and for a frame that keeps surplus arguments.
        let needed = words(total.wrapping_add(3));
        if (runtime.room.wrapping_sub(base).wrapping_sub(needed) as i32) < 0 {
            let after = unwind::retry(
                Registers {
                    pc: core::ptr::null(),
                    frame,
                },
                runtime,
                (2 << count) - 1,
                needed,
            );
            if after.pc.is_null() {
                continue;
            }
            return after;
        }

        if has_partials && total < arity {
            runtime.room -= needed;
            let partial = runtime.heap_pointer() + 4;
            runtime.store(partial - 4, Header::new(tag::CLOSURE, total as u32 + 2).0);
            runtime.store(partial, runtime.preamble().stubs + stub::PARTIAL as u32);
            runtime.store(partial + 4, closure);
            runtime.copy_words(outer + 8, partial + 8, words(held));
            runtime.copy_words(base, partial + 8 + words(held), words(count));
            return leave(registers, runtime, partial);
        }

        // Surplus arguments wait in a frame of their own, whose stub applies the result to them.
        let surplus = (total - arity).min(count);
        let callee = if surplus == 0 {
            base
        } else {
            base + words(surplus + 1)
        };
        runtime.copy_words(base, callee + words(held), words(count));
        if surplus != 0 {
            runtime.copy_words(callee + words(arity), base, words(surplus));
            registers.set(
                surplus,
                runtime.preamble().stubs + stub::surplus(surplus) as u32,
            );
        }
        runtime.copy_words(outer + 8, callee, words(held));
        registers.frame = runtime.pointer(callee);
        registers.set(arity, closure);
        return registers;
    }
}

#[allow(non_snake_case)]
pub mod handlers {
    use super::*;

    macro_rules! handlers {
        ($($name:ident($registers:ident, $runtime:pat) $body:block)*) => {
            $(#[inline(always)] pub fn $name($registers: &mut Registers, $runtime: &mut Runtime) -> Way $body)*
        };
    }

    handlers! {
        Call0(registers, runtime) { call::<0>(registers, runtime) }
        Call1(registers, runtime) { call::<1>(registers, runtime) }
        Call2(registers, runtime) { call::<2>(registers, runtime) }
        Call3(registers, runtime) { call::<3>(registers, runtime) }
        Call4(registers, runtime) { call::<4>(registers, runtime) }
        Call5(registers, runtime) { call::<5>(registers, runtime) }
        TailCall0(registers, _) { tail_call::<0>(registers) }
        TailCall1(registers, _) { tail_call::<1>(registers) }
        TailCall2(registers, _) { tail_call::<2>(registers) }
        TailCall3(registers, _) { tail_call::<3>(registers) }
        TailCall4(registers, _) { tail_call::<4>(registers) }
        TailCall5(registers, _) { tail_call::<5>(registers) }
        Apply1(registers, runtime) { apply::<2>(registers, runtime) }
        Apply2(registers, runtime) { apply::<3>(registers, runtime) }
        Apply3(registers, runtime) { apply::<4>(registers, runtime) }
        TailApply1(registers, runtime) { tail_apply::<2>(registers, runtime) }
        TailApply2(registers, runtime) { tail_apply::<3>(registers, runtime) }
        TailApply3(registers, runtime) { tail_apply::<4>(registers, runtime) }
    }

    #[inline(always)]
    pub fn CallMany(registers: &mut Registers, runtime: &mut Runtime) -> Way {
        let (callee, _) = push_frame_with_list(*registers, runtime, 4);
        registers.divert(enter(
            Registers {
                pc: registers.callee(),
                ..callee
            },
            runtime,
        ))
    }

    #[inline(always)]
    pub fn ApplyMany(registers: &mut Registers, runtime: &mut Runtime) -> Way {
        let (callee, words) = push_frame_with_list(*registers, runtime, 1);
        let count = words.saturating_sub(1);
        registers.divert(apply_in_place(
            callee,
            runtime,
            callee.get(count),
            count,
            Room::Unchecked,
        ))
    }

    #[inline(always)]
    pub fn ApplyInPlace(registers: &mut Registers, runtime: &mut Runtime) -> Way {
        let count = registers.byte(1);
        registers.divert(apply_in_place(
            *registers,
            runtime,
            registers.get(count),
            count,
            Room::Checked,
        ))
    }
}
