//! What native code is written with. The compiler turns a set of functions, a chunk, into one
//! Rust function that runs on the VM's stack and never calls OCaml code on the C stack.
//!
//! In the image such a function is a row of sites. A `Native shift, state` instruction is a way
//! in: the entry, or what follows a return site or a `PushTrap`. The other instructions never
//! run in their turn. They give masks and positions to the code that all frames share.
//!
//! A method that gives [`Registers`] has handed the heap back to the VM. The chunk goes on with
//! [`Machine::enter`] if it owns them, and otherwise returns them to the interpreter.

use super::{Registers, calls, control, unwind};
use crate::operations::{Fault, Heap};
use crate::{Arguments, Header, Memory, Runtime, Value, Vm};
use ocaml_riot_image::{Opcode, layout::Preamble};

pub use crate::operations::meaning as operation;

/// How many words of a call travel in machine registers. The others are in the callee's slots.
pub const CARRIED: usize = 5;

/// Taking this much cannot wrap around, as in `Runtime::bump_small`: the image lies below RAM, or RAM far from 0.
const SMALL_BYTES: u32 = size_of::<Preamble>() as u32 + 96;
const SHIFT: isize = Opcode::Native.offset(0) as isize;
const STATE: isize = Opcode::Native.offset(1) as isize;

#[allow(non_snake_case)]
pub mod handlers {
    /// An image that holds these runs only with its own chunks.
    #[inline(always)]
    pub fn Native(registers: &mut super::Registers, runtime: &mut crate::Runtime) -> bool {
        registers.divert(super::unwind::halt(*registers, runtime))
    }

    pub use Native as NativeSite;
}

/// What is known of a chunk once the image is laid out.
pub trait Chunk {
    /// Where its sites lie in the image, and their size unless no code follows them.
    const START: u32;
    const BYTES: Option<u32>;
    /// The number of `Native` in this image, and the high bytes of this chunk's states.
    const OPCODE: usize;
    const PAGES: core::ops::Range<usize>;
    /// The image's `frame_bytes`.
    const MARGIN: u32;
    /// Whether every allocation, call and primitive finds the arena full at first.
    const STRESS: bool;
}

/// The high byte of the state of the `Native` instruction at `registers`, which tells its chunk.
#[inline(always)]
pub fn page(registers: Registers) -> usize {
    registers.byte(STATE + 1)
}

/// A word that nothing will read, for no instruction. It keeps no register alive.
#[inline(always)]
pub fn any() -> u32 {
    #[cfg(any(target_arch = "arm", target_arch = "riscv32"))]
    {
        let word;
        // SAFETY: the assembly is a comment.
        unsafe {
            core::arch::asm!("/* {0} */", out(reg) word, options(nomem, nostack, preserves_flags))
        };
        word
    }
    #[cfg(not(any(target_arch = "arm", target_arch = "riscv32")))]
    0
}

/// Stands where a `match` of the program has no case.
#[inline(always)]
pub fn impossible() -> ! {
    // SAFETY: the program's typing rules out other constructors, and the compiler numbered the states.
    unsafe { core::hint::unreachable_unchecked() }
}

/// The block of an allocation that is known to fit.
#[inline(always)]
pub fn made(block: Result<u32, Fault>) -> u32 {
    block.unwrap_or(Value::UNIT.0)
}

#[inline(always)]
pub fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// `words` as a primitive's arguments. Once its entry is inlined, they never reach memory.
#[inline(always)]
pub fn arguments<const N: usize>(words: &mut [u32; N]) -> Arguments {
    let slots: &'static [u8; N] = &const {
        let (mut slots, mut index) = ([0; N], 0);
        while index < N {
            slots[index] = index as u8;
            index += 1;
        }
        slots
    };
    Arguments {
        frame: words.as_mut_ptr(),
        next: slots.as_ptr(),
    }
}

/// The registers of a running chunk. A `site` counts from the chunk's start.
pub struct Machine<'vm, B, C> {
    pub vm: &'vm mut Vm<B>,
    pub memory: Memory,
    frame: *mut u32,
    /// The VM's own is out of date while native code runs.
    room: u32,
    /// The address of the chunk's sites.
    sites: u32,
    /// Under stress, the heap pointer when freed words were last poisoned.
    poisoned: u32,
    /// Whether the last primitive was left to the interpreter, which first serves the monitor.
    deferred: bool,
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
            sites: vm.image.wrapping_add(C::START),
            poisoned: vm.heap_pointer(),
            deferred: false,
            chunk: core::marker::PhantomData,
            vm,
        }
    }

    #[inline(always)]
    fn at(&self, pc: u32) -> Registers {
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
    pub fn site(&self, site: u32) -> u32 {
        self.sites.wrapping_add(site)
    }

    /// The address of what lies `offset` bytes into the image.
    #[inline(always)]
    pub fn flash(&self, offset: u32) -> u32 {
        self.site(offset.wrapping_sub(C::START))
    }

    /// The address of what lies `offset` bytes before the end of the statics.
    #[inline(always)]
    pub fn ram(&self, offset: u32) -> u32 {
        self.vm.stack_base.wrapping_sub(offset)
    }

    /// Hides that addresses of sites never change, or LLVM would compute them all ahead of the
    /// chunk's loop, and keep them on the C stack.
    #[inline(always)]
    pub fn pin(&mut self) {
        #[cfg(any(target_arch = "arm", target_arch = "riscv32"))]
        // SAFETY: the assembly is a comment.
        unsafe {
            core::arch::asm!("/* {0} */", inout(reg) self.sites, options(nomem, nostack, preserves_flags))
        };
    }

    /// Hands the heap to the VM, and gives the registers for `pc`.
    #[inline(always)]
    pub fn release(&mut self, pc: u32) -> Registers {
        self.vm.room = self.room;
        self.at(pc)
    }

    /// Takes the heap back.
    #[inline(always)]
    fn reclaim(&mut self) {
        self.starve(true);
        self.room = self.vm.room;
    }

    /// Under stress, makes the next check for room fail.
    #[inline(always)]
    fn strain(&mut self) {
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
    /// Whether `pc`, a return address or the code of a closure, is one of this chunk's sites.
    #[inline(always)]
    pub fn owns(&self, pc: u32) -> bool {
        match C::BYTES {
            Some(bytes) => pc.wrapping_sub(self.sites) < bytes,
            None => pc >= self.sites,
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

    /// Starts a frame at `slot`, which returns to `site`.
    #[inline(always)]
    pub fn push(&mut self, slot: usize, site: u32) {
        self.set(slot - 1, self.site(site));
        self.frame = self.frame.wrapping_add(slot);
        self.vm.note_frame(self.memory.address(self.frame));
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

    /// Applies the closure in slot `count` to the slots before it.
    #[inline(always)]
    pub fn apply(&mut self, closure: u32, count: usize) -> Registers {
        calls::apply_in_place(self.release(0), self.vm, closure, count, false)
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
    /// Does what the `PushTrap` at `site` says, whose trap is at `slot`.
    #[inline(always)]
    pub fn push_trap(&mut self, slot: usize, site: u32) {
        self.set(slot + 1, self.site(site));
        unwind::link_trap(self.vm, self.memory.address(self.frame.wrapping_add(slot)));
    }

    #[inline(always)]
    pub fn pop_trap(&mut self, slot: usize) {
        unwind::unlink_trap(self.vm, self.memory.address(self.frame.wrapping_add(slot)));
    }

    #[inline(always)]
    pub fn raise(&mut self, exception: u32) -> Registers {
        self.release(0);
        unwind::raise(self.vm, exception)
    }

    /// Raises for a check that failed at `pc`, which is 0 if no backtrace is wanted.
    #[inline(always)]
    pub fn fail(&mut self, pc: u32, fault: Fault) -> Registers {
        rarely();
        unwind::fail(self.release(pc), self.vm, fault, 0)
    }
}

/// Tells LLVM that a path is seldom taken.
#[cold]
#[inline(always)]
pub fn rarely() {}

/// Primitives and the collector. Those that take a `site` need its mask's slots stored, may move
/// what these point to, and give registers only if they raised.
impl<B, C: Chunk> Machine<'_, B, C> {
    /// The VM, ready for the primitive at `site`, unless [`Self::stopped`] is to call it.
    #[inline(always)]
    pub fn lend(&mut self, site: u32) -> Option<&mut Vm<B>> {
        self.strain();
        let at = self.release(self.site(site));
        self.vm.stand_at(at);
        self.vm.floor = self.memory.address(self.frame);
        self.deferred = self.vm.has_request();
        (!self.deferred).then_some(self.vm)
    }

    /// Takes the heap back from a primitive that returned.
    #[inline(always)]
    pub fn returned(&mut self) {
        self.vm.move_on();
        self.reclaim();
    }

    /// The unboxed result of a primitive that returned `low`.
    #[inline(always)]
    pub fn returned_pair(&self, low: u32) -> u64 {
        pair(low, self.vm.high)
    }

    /// Does what the primitive at `site` asked for in place of returning.
    #[inline(always)]
    pub fn stopped(&mut self, site: u32) -> Option<Registers> {
        if self.deferred {
            return self.interpret(site);
        }
        let after = stopped(self.vm, self.frame, C::START + site);
        self.go_on(after)
    }

    /// Has the interpreter's handler call the primitive at `site`, as one written in C needs.
    #[inline(always)]
    pub fn interpret(&mut self, site: u32) -> Option<Registers> {
        self.strain();
        self.release(0);
        let after = interpret(self.vm, self.frame, C::START + site);
        self.go_on(after)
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
    pub fn collect(&mut self, site: u32, bytes: u32) -> Option<Registers> {
        self.release(0);
        let after = collect(self.vm, self.frame, C::START + site, bytes);
        self.go_on(after)
    }

    /// The heap for one block, `offset` bytes into what was last taken.
    #[inline(always)]
    pub fn taken(&self, offset: u32) -> Taken {
        let margin = if C::STRESS { self.vm.margin } else { C::MARGIN };
        Taken {
            memory: self.memory,
            start: self.room.wrapping_add(margin.wrapping_add(offset)),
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

/// The slow paths take a site as an offset, which is a constant that LLVM need not keep anywhere.
#[inline(always)]
fn in_image(runtime: &Runtime, frame: *mut u32, offset: u32) -> Registers {
    Registers {
        pc: runtime.pointer::<u8>(runtime.image + offset),
        frame,
    }
}

/// `after`, with a null `pc` if it is just `expected`.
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
    let site = in_image(runtime, frame, offset);
    runtime.room = runtime.room.wrapping_add(bytes);
    let mask = site.operand(const { Opcode::NativeSite.offset(0) as isize });
    let after = unless_at(unwind::retry(site, runtime, mask, bytes), site.pc);
    if after.pc.is_null() {
        runtime.room -= bytes;
    }
    after
}

/// The end of the `PrimitivePair` instruction at `site`.
#[inline(always)]
fn after_primitive(site: Registers) -> *const u8 {
    let fixed = const { Opcode::PrimitivePair.bytes() };
    site.pc.wrapping_add(fixed + site.byte(fixed as isize - 1))
}

#[cold]
#[inline(never)]
fn stopped<B>(vm: &mut Vm<B>, frame: *mut u32, offset: u32) -> Registers {
    let site = in_image(vm, frame, offset);
    let after = control::primitive_stopped(site, vm, true);
    unless_at(after, after_primitive(site))
}

#[inline(never)]
fn interpret<B>(vm: &mut Vm<B>, frame: *mut u32, offset: u32) -> Registers {
    let site = in_image(vm, frame, offset);
    let mut after = site;
    control::PrimitivePair(&mut after, vm);
    unless_at(after, after_primitive(site))
}
