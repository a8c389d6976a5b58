//! The steps of native code at which the collector may run: primitives and allocation.
//!
//! Those that take a `descriptor` need its mask's slots stored, may move what these point to, and give
//! registers only if they raised.

use super::{Chunk, Machine, pair};
use crate::interpreter::offsets::primitive;
use crate::interpreter::{Registers, control, quick, unwind};
use crate::memory::opaque;
use crate::operations::Heap;
use crate::shim::{Misfit, Signature};
use crate::{Header, Memory, Runtime, Value, Vm};
use ocaml_riot_image::{Opcode, layout::Preamble};

/// Taking this much cannot wrap around, as in `Runtime::bump_small`: the image lies below RAM, or RAM far from 0.
const SMALL_BYTES: u32 = size_of::<Preamble>() as u32 + 96;

impl<B, C: Chunk> Machine<'_, B, C> {
    /// Readies the VM for a direct call of the primitive at `descriptor`. Gives `None` if the monitor
    /// has a request to serve first, and [`Self::stopped`] then makes the call.
    ///
    /// Only a primitive that `may_wait`, or look at the stack, has the monitor told where it was called.
    #[inline(always)]
    pub fn lend(&mut self, descriptor: u32, may_wait: bool) -> Option<&mut Vm<B>> {
        self.strain();
        let at = self.release(self.descriptor(descriptor));
        if may_wait {
            self.vm.stand_at(at);
        }
        self.vm.floor = self.memory.address(self.frame);
        self.deferred = self.vm.has_request();
        (!self.deferred).then_some(self.vm)
    }

    /// Takes the heap back from a primitive that returned.
    #[inline(always)]
    pub fn returned(&mut self, may_wait: bool) {
        if may_wait {
            self.vm.move_on();
        }
        self.reclaim();
    }

    /// The unboxed result of a primitive that returned `low`.
    #[inline(always)]
    pub fn returned_pair(&self, low: u32) -> u64 {
        pair(low, self.vm.high)
    }

    /// Deals with the primitive at `descriptor`, which gave no result: it raised, exited or lacks memory.
    #[inline(always)]
    pub fn stopped(&mut self, descriptor: u32) -> Option<Registers> {
        if self.deferred {
            return self.interpret(descriptor);
        }
        let after = stopped(self.vm, self.frame, C::START + descriptor);
        self.go_on(after)
    }

    /// Has the interpreter's handler call the primitive at `descriptor`, as one written in C needs.
    #[inline(always)]
    pub fn interpret(&mut self, descriptor: u32) -> Option<Registers> {
        self.strain();
        self.release(0);
        let after = interpret(self.vm, self.frame, C::START + descriptor);
        self.go_on(after)
    }

    /// Raises for a [quick] call of C. Here `descriptor` is as for an allocation.
    #[inline(always)]
    pub fn refuse(&mut self, descriptor: u32, signature: &Signature, what: Misfit) -> Registers {
        let at = self.release(self.descriptor(descriptor));
        let mask = at.operand(const { Opcode::NativeDescriptor.offset(0) as isize });
        quick::refuse(at, self.vm, mask, signature, what)
    }

    #[inline(always)]
    fn go_on(&mut self, after: Registers) -> Option<Registers> {
        if !after.pc.is_null() {
            return Some(after);
        }
        self.reclaim();
        None
    }

    /// Takes `bytes` for the next few blocks, and tells whether they fit. If not, [`Self::collect`] follows.
    #[inline(always)]
    pub fn take(&mut self, bytes: u32) -> bool {
        self.strain();
        self.room = self.room.wrapping_sub(bytes);
        if bytes <= SMALL_BYTES {
            return self.room >= self.memory.address(self.frame);
        }
        // An arena is smaller than 2 GB, so the sign is right wherever it lies.
        self.room.wrapping_sub(self.memory.address(self.frame)) as i32 >= 0
    }

    /// Collects until the `bytes` that [`Self::take`] took do fit.
    #[inline(always)]
    pub fn collect(&mut self, descriptor: u32, bytes: u32) -> Option<Registers> {
        self.release(0);
        let after = collect(self.vm, self.frame, C::START + descriptor, bytes);
        self.go_on(after)
    }

    /// Finds the bytes that have been taken, once they are known to fit.
    #[inline(always)]
    pub fn find_taken(&mut self) {
        let fixed = C::MARGIN.filter(|_| !super::HAS_SHORT_PAUSES);
        self.fresh = opaque(self.room.wrapping_add(fixed.unwrap_or(self.vm.margin)));
        // SAFETY: the heap grows by whole words. This spares a new block the barrier's test for an int.
        unsafe { core::hint::assert_unchecked(self.fresh.is_multiple_of(4)) };
    }

    /// The heap for one block, `offset` bytes into what was last taken.
    #[inline(always)]
    pub fn taken(&self, offset: u32) -> Taken {
        Taken {
            memory: self.memory,
            start: self.fresh.wrapping_add(offset),
        }
    }
}

/// Space that is known to fit a block.
pub struct Taken {
    memory: Memory,
    start: u32,
}

impl Heap for Taken {
    #[inline(always)]
    fn memory(&self) -> Memory {
        self.memory
    }

    #[inline(always)]
    fn bump(&mut self, header: Header, _words: u32) -> Option<Value> {
        self.memory.store(self.start, header.0);
        Some(Value(self.start.wrapping_add(4)))
    }
}

/// A heap without room, to learn whether an operation allocates, and how much.
impl Heap for Memory {
    #[inline(always)]
    fn memory(&self) -> Memory {
        *self
    }

    #[inline(always)]
    fn bump(&mut self, _header: Header, _words: u32) -> Option<Value> {
        None
    }
}

/// The slow paths take a descriptor as an offset, which is a constant that LLVM need not keep anywhere.
#[inline(always)]
fn in_image(runtime: &Runtime, frame: *mut u32, offset: u32) -> Registers {
    Registers {
        pc: runtime.pointer::<u8>(runtime.image + offset),
        frame,
    }
}

/// Gives `after`, but with a null `pc` if that is `expected`. This tells the chunk that nothing was
/// raised, and that it simply goes on.
#[inline(always)]
fn unless_at(mut after: Registers, expected: *const u8) -> Registers {
    if after.pc == expected {
        after.pc = core::ptr::null();
    }
    after
}

#[cold]
#[inline(never)]
fn collect(runtime: &mut Runtime, frame: *mut u32, offset: u32, bytes: u32) -> Registers {
    let at = in_image(runtime, frame, offset);
    runtime.room = runtime.room.wrapping_add(bytes);
    let mask = at.operand(const { Opcode::NativeDescriptor.offset(0) as isize });
    let after = unless_at(unwind::retry(at, runtime, mask, bytes), at.pc);
    if after.pc.is_null() {
        runtime.room -= bytes;
    }
    after
}

/// The end of the `PrimitivePair` instruction that `at` stands at.
#[inline(always)]
fn after_primitive(at: Registers) -> *const u8 {
    at.pc
        .wrapping_add(primitive::LIST as usize + at.byte(primitive::COUNT))
}

#[cold]
#[inline(never)]
fn stopped<B>(vm: &mut Vm<B>, frame: *mut u32, offset: u32) -> Registers {
    let at = in_image(vm, frame, offset);
    vm.stand_at(at);
    let after = control::primitive_stopped(at, vm, control::Width::Pair);
    unless_at(after, after_primitive(at))
}

#[inline(never)]
fn interpret<B>(vm: &mut Vm<B>, frame: *mut u32, offset: u32) -> Registers {
    let at = in_image(vm, frame, offset);
    let mut after = at;
    control::PrimitivePair(&mut after, vm);
    unless_at(after, after_primitive(at))
}
