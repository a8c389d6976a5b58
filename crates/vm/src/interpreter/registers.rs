//! The two registers, and reading operands through them.

use crate::{Memory, Runtime};
use ocaml_riot_image::Field;

/// The instruction that is running, and its frame.
#[derive(Clone, Copy)]
pub struct Registers {
    pub(crate) pc: *const u8,
    pub(crate) frame: *mut u32,
}

/// Which end a handler reached. The registers alone say where the program goes on.
///
/// The interpreter has a separate fetch of the next opcode for each, so that the usual end
/// need not share its machine code with a jump or a slow path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// It took a branch, or left the registers to another function.
    Diverted,
    /// It moved `pc` by itself, as a rule to the next instruction.
    Usual,
    /// The same, and it has loaded the opcode there. A load that follows another takes one cycle less,
    /// but LLVM cannot move this one past a store to the frame.
    Fetched(usize),
}

impl Registers {
    #[inline(always)]
    pub fn start(runtime: &Runtime) -> Self {
        Self::at(runtime.memory, runtime.preamble().entry, runtime.stack_base)
    }

    #[inline(always)]
    pub(crate) fn at(memory: Memory, pc: u32, frame: u32) -> Self {
        Self {
            pc: memory.pointer::<u8>(pc),
            frame: memory.pointer(frame),
        }
    }

    #[inline(always)]
    pub fn opcode(self) -> usize {
        self.byte(0)
    }

    /// The number at `offset` bytes from the instruction's start.
    #[inline(always)]
    pub(crate) fn operand<T: Copy>(self, offset: isize) -> T {
        // SAFETY: the verifier found the instruction whole, and a function or a return point
        // preceded by the bytes that describe it.
        unsafe { self.pc.offset(offset).cast::<T>().read_unaligned() }
    }

    #[inline(always)]
    pub(crate) fn byte(self, offset: isize) -> usize {
        usize::from(self.operand::<u8>(offset))
    }

    #[inline(always)]
    pub(crate) fn get(self, slot: usize) -> u32 {
        // SAFETY: a frame always has its margin, and the verifier bounded the slot by that.
        unsafe { self.frame.add(slot).read() }
    }

    #[inline(always)]
    pub(crate) fn set(self, slot: usize, word: u32) {
        // SAFETY: as in `get`.
        unsafe { self.frame.add(slot).write(word) }
    }

    /// The word in the slot that the byte at `offset` names.
    #[inline(always)]
    pub(crate) fn slot(self, offset: isize) -> u32 {
        self.get(self.byte(offset))
    }

    #[inline(always)]
    pub(crate) fn pair(self, offset: isize) -> u64 {
        let slot = self.byte(offset);
        u64::from(self.get(slot)) | u64::from(self.get(slot + 1)) << 32
    }

    /// The word that a field at `offset` stands for.
    #[inline(always)]
    pub(crate) fn word(self, field: Field, offset: isize) -> u32 {
        field.load_constant(match field {
            Field::Slot => self.slot(offset) as i32,
            Field::Unsigned | Field::Byte => self.operand::<u8>(offset).into(),
            Field::Signed => self.operand::<i8>(offset).into(),
            Field::Half => self.operand::<i16>(offset).into(),
            Field::Word => self.operand(offset),
            _ => 0,
        })
    }

    /// Moves `pc` by `bytes`.
    #[inline(always)]
    pub(crate) fn skip(&mut self, bytes: isize) -> Way {
        self.pc = self.pc.wrapping_offset(bytes);
        Way::Usual
    }

    #[inline(always)]
    pub(crate) fn fetch(self) -> Way {
        Way::Fetched(self.opcode())
    }

    /// Takes the registers that a slow path gave.
    #[inline(always)]
    pub(crate) fn divert(&mut self, to: Self) -> Way {
        *self = to;
        Way::Diverted
    }

    /// Follows the [`Field::Target`] at `offset`.
    #[inline(always)]
    pub(crate) fn jump(&mut self, offset: isize) -> Way {
        self.skip(self.operand::<i16>(offset).into());
        Way::Diverted
    }

    /// Writes a result to the slot that the byte at `offset` names, which ends the instruction.
    #[inline(always)]
    pub(crate) fn finish(&mut self, offset: isize, result: impl Output) -> Way {
        let slot = self.byte(offset);
        self.skip(offset + 1);
        let way = self.fetch();
        result.write(*self, slot);
        way
    }
}

/// A result of one slot or two.
pub(crate) trait Output {
    fn write(self, registers: Registers, slot: usize);
}

impl Output for u32 {
    #[inline(always)]
    fn write(self, registers: Registers, slot: usize) {
        registers.set(slot, self);
    }
}

impl Output for u64 {
    #[inline(always)]
    fn write(self, registers: Registers, slot: usize) {
        registers.set(slot, self as u32);
        registers.set(slot + 1, (self >> 32) as u32);
    }
}
