//! The registers of a running chunk, and its calls, returns and exceptions.

use super::{Chunk, SHIFT, STATE, page, rarely};
use crate::interpreter::calls::{self, Room};
use crate::interpreter::offsets::push_trap;
use crate::interpreter::{Registers, Way, unwind};
use crate::operations::Fault;
use crate::{Memory, Runtime, Vm};

/// The registers of a running chunk. A `descriptor` counts from the chunk's start.
pub struct Machine<'vm, B, C> {
    pub vm: &'vm mut Vm<B>,
    pub memory: Memory,
    pub(super) frame: *mut u32,
    /// A copy of the VM's `room`. The original is out of date while native code runs.
    pub(super) room: u32,
    /// Where the bytes start that were last [taken](Self::take).
    pub(super) fresh: u32,
    /// The address of the chunk's descriptors.
    descriptors: u32,
    /// Under stress, the heap pointer when freed words were last poisoned.
    poisoned: u32,
    /// Whether the last primitive was left to the interpreter, which first serves the monitor.
    pub(super) deferred: bool,
    chunk: core::marker::PhantomData<C>,
}

/// Frames and addresses.
impl<'vm, B, C: Chunk> Machine<'vm, B, C> {
    #[inline(always)]
    pub fn new(vm: &'vm mut Vm<B>, at: Registers) -> Self {
        Self {
            memory: vm.memory,
            frame: at.frame,
            room: vm.room,
            fresh: 0,
            descriptors: vm.image.wrapping_add(C::START),
            poisoned: vm.heap_pointer(),
            deferred: false,
            chunk: core::marker::PhantomData,
            vm,
        }
    }

    #[inline(always)]
    pub(super) fn at(&self, pc: u32) -> Registers {
        Registers {
            pc: self.memory.pointer::<u8>(pc),
            frame: self.frame,
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> u32 {
        self.at(0).get(slot)
    }

    #[inline(always)]
    pub fn set(&self, slot: usize, word: u32) {
        self.at(0).set(slot, word);
    }

    #[inline(always)]
    pub fn descriptor(&self, descriptor: u32) -> u32 {
        self.descriptors.wrapping_add(descriptor)
    }

    /// The address of what lies `offset` bytes into the image.
    #[inline(always)]
    pub fn flash(&self, offset: u32) -> u32 {
        self.descriptor(offset.wrapping_sub(C::START))
    }

    /// The address of what lies `offset` bytes before the end of the statics.
    #[inline(always)]
    pub fn ram(&self, offset: u32) -> u32 {
        self.vm.stack_base.wrapping_sub(offset)
    }

    /// Hides that addresses of descriptors never change, or LLVM would compute them all ahead of the
    /// chunk's loop, and keep them on the C stack.
    #[inline(always)]
    pub fn pin(&mut self) {
        #[cfg(any(target_arch = "arm", target_arch = "riscv32"))]
        // SAFETY: the assembly is a comment.
        unsafe {
            core::arch::asm!("/* {0} */", inout(reg) self.descriptors, options(nomem, nostack, preserves_flags))
        };
    }

    /// Hands the heap to the VM, and gives the registers for `pc`.
    #[inline(always)]
    pub fn release(&mut self, pc: u32) -> Registers {
        self.vm.room = self.room;
        self.at(pc)
    }

    /// Takes the heap back from the VM, which may have allocated or collected.
    #[inline(always)]
    pub(super) fn reclaim(&mut self) {
        self.starve(true);
        self.room = self.vm.room;
    }

    /// Under stress, makes the next check for room fail.
    #[inline(always)]
    pub(super) fn strain(&mut self) {
        if C::STRESS {
            self.vm.room = self.room;
            self.starve(false);
            self.room = self.vm.room;
        }
    }

    #[inline(always)]
    fn starve(&mut self, only_poison: bool) {
        if C::STRESS {
            let (at, now) = (self.at(0), self.vm.heap_pointer());
            let earlier = core::mem::replace(&mut self.poisoned, now);
            self.vm.starve(earlier, at, only_poison);
        }
    }
}

/// Calls and returns.
impl<B, C: Chunk> Machine<'_, B, C> {
    /// Whether `pc`, a return address or the code of a closure, is one of this chunk's descriptors.
    #[inline(always)]
    pub fn owns(&self, pc: u32) -> bool {
        match C::BYTES {
            Some(bytes) => pc.wrapping_sub(self.descriptors) < bytes,
            None => pc >= self.descriptors,
        }
    }

    /// The state of the `Native` instruction at `pc`, less the high byte unless the chunk has several.
    #[inline(always)]
    pub fn state(&self, pc: u32) -> u32 {
        match C::PAGES.len() > 1 {
            true => self.at(pc).operand::<u16>(STATE).into(),
            false => self.at(pc).byte(STATE) as u32,
        }
    }

    /// Takes over at `at` if that is this chunk's, and gives the state to go on in.
    ///
    /// The shift moves the frame to where a return within the chunk would have left it, and so
    /// a result or an exception is in slot 0.
    #[inline(always)]
    pub fn enter(&mut self, at: Registers) -> Option<u32> {
        if at.opcode() != C::OPCODE || !C::PAGES.contains(&page(at)) {
            return None;
        }
        self.frame = at.frame.wrapping_add(at.byte(SHIFT));
        self.reclaim();
        Some(self.state(self.memory.address(at.pc)))
    }

    /// Starts a frame at `slot`, which returns to `descriptor`.
    #[inline(always)]
    pub fn push(&mut self, slot: usize, descriptor: u32) {
        self.set(slot - 1, self.descriptor(descriptor));
        self.frame = self.frame.wrapping_add(slot);
    }

    #[inline(always)]
    pub fn pop(&mut self, slot: usize) {
        self.frame = self.frame.wrapping_sub(slot);
    }

    /// Where the running function returns to.
    #[inline(always)]
    pub fn link(&self) -> u32 {
        self.memory.load(self.memory.address(self.frame) - 4)
    }

    /// Whether the running frame has its margin.
    #[inline(always)]
    pub fn has_room(&mut self) -> bool {
        self.strain();
        self.memory.address(self.frame) <= self.room
    }

    /// The code of `closure`, if that takes `count` arguments and the stack has room for it.
    #[inline(always)]
    pub fn code(&mut self, closure: u32, count: usize) -> Option<u32> {
        let (code, arity) = calls::code(self.vm, closure);
        (arity == count && self.has_room()).then_some(code)
    }

    /// Calls the function at `pc`, whose arguments are in their slots.
    #[inline(always)]
    pub fn call(&mut self, pc: u32) -> Registers {
        calls::enter(self.release(pc), self.vm)
    }

    /// Runs the function at `pc`, which is one effect instruction and checks for its own room.
    #[inline(always)]
    pub fn effect(
        &mut self,
        pc: u32,
        handler: fn(&mut Registers, &mut Runtime) -> Way,
    ) -> Registers {
        let mut registers = self.release(pc);
        handler(&mut registers, self.vm);
        registers
    }

    /// Applies the closure in slot `count` to the slots before it.
    #[inline(always)]
    pub fn apply(&mut self, closure: u32, count: usize) -> Registers {
        calls::apply_in_place(self.release(0), self.vm, closure, count, Room::Unchecked)
    }

    #[inline(always)]
    pub fn leave(&mut self, result: u32) -> Registers {
        calls::leave(self.release(0), self.vm, result)
    }

    #[inline(always)]
    pub fn halt(&mut self) -> Registers {
        unwind::halt(self.release(0), self.vm)
    }
}

/// Exceptions.
impl<B, C: Chunk> Machine<'_, B, C> {
    /// Does what the `PushTrap` at `descriptor` says, whose trap is at `slot`.
    #[inline(always)]
    pub fn push_trap(&mut self, slot: usize, descriptor: u32) {
        self.set(slot + 1, self.descriptor(descriptor));
        unwind::link_trap(self.vm, self.memory.address(self.frame.wrapping_add(slot)));
    }

    #[inline(always)]
    pub fn pop_trap(&mut self, slot: usize) {
        unwind::unlink_trap(self.vm, self.memory.address(self.frame.wrapping_add(slot)));
    }

    /// If a raise with `key` simply goes to a handler of this chunk, moves to its trap and gives its way in.
    #[inline(always)]
    pub fn catch(&mut self, key: u32) -> Option<u32> {
        let maker = unwind::maker(self.vm, self.vm.trap);
        let descriptor = self.memory.address(maker.pc);
        (unwind::is_plain(self.vm, maker, key as u16) && self.owns(descriptor)).then(|| {
            unwind::unlink_trap(self.vm, self.memory.address(maker.frame));
            self.frame = maker.frame;
            descriptor.wrapping_add(push_trap::END as u32)
        })
    }

    /// Raises at `descriptor`, where [`Self::catch`] will not do.
    #[inline(always)]
    pub fn raise(&mut self, descriptor: u32, exception: u32, key: u32) -> Registers {
        let at = self.release(self.descriptor(descriptor));
        self.vm.stand_at(at);
        unwind::raise_with_key(self.vm, exception, key as u16)
    }

    /// Raises for a check that failed at `pc`, which is 0 if no backtrace is wanted.
    #[inline(always)]
    pub fn fail(&mut self, pc: u32, fault: Fault) -> Registers {
        rarely();
        unwind::fail(self.release(pc), self.vm, fault, 0)
    }
}
