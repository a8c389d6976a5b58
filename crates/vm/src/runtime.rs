//! The state of a running program, and what a primitive may do with it.
//!
//! ```text
//! statics | stack ->      <- young blocks | old blocks | the collector's tables
//!         ^ stack_base    ^ heap_pointer  ^ old        ^ heap_end
//! ```
//!
//! The running frame always has `margin` bytes to itself, enough for any function. So one
//! comparison of the frame with `room`, the heap pointer less that margin, guards both a
//! call and an allocation.
//!
//! Allocation never collects. It fails with [`Stop`], and the interpreter collects and
//! runs the instruction again. A primitive therefore needs no roots, but must allocate
//! before it changes anything.

use crate::collector::{Frame, Statistics, WeakHook};
use crate::prims::streams::Streams;
use crate::{Entry, Memory, Value};
use core::ops::{Deref, DerefMut};
use ocaml_riot_image::block::{Header, MAX_STRING, MAX_WORDS, tag};
use ocaml_riot_image::layout::{Preamble, Predefined};

/// Proof that a primitive has told the [`Runtime`] why it cannot return.
#[derive(Debug)]
pub struct Stop(());

pub type Result<T> = core::result::Result<T, Stop>;

/// Why a primitive did not return.
#[derive(Clone, Copy)]
pub(crate) enum Pending {
    Raise(Value),
    /// Collect until this many bytes are free, and try again.
    Memory(u32),
    /// Collect, fully or not, and return unit.
    Collect {
        full: bool,
    },
    Exit(i32),
}

/// Values outside the arena that the collector traces and updates: a link in a chain.
#[repr(C)]
pub struct LocalRoots {
    pub next: *mut LocalRoots,
    /// The addresses of `count` variables.
    pub variables: *const *mut Value,
    pub count: usize,
}

/// The heap and the VM's registers. Reads blocks through its [`Memory`].
#[repr(C)]
pub struct Runtime {
    /// The heap pointer less `margin`.
    pub(crate) room: u32,
    pub(crate) margin: u32,
    /// The running primitive's frame, raised by the scratch space that it has taken.
    pub(crate) floor: u32,
    /// Blocks from here on have survived a collection.
    pub(crate) old: u32,
    /// The address that the bitmap would have if it began with the word at address 0.
    pub(crate) bitmap: u32,
    /// The innermost exception handler's slots.
    pub(crate) trap: u32,
    /// The innermost fiber's bottom frame, or 0.
    pub(crate) fiber: u32,
    /// The upper word of a primitive's unboxed result.
    pub(crate) high: u32,
    pub(crate) image: u32,
    pub(crate) stack_base: u32,
    pub(crate) heap_end: u32,
    /// A minor collection that leaves fewer bytes free is followed by a full one.
    pub(crate) low_water: u32,
    /// The bytes that full collections may scan before a minor one is tried again.
    pub(crate) distrust: u32,
    pub(crate) collector: fn(&mut Self, Frame, u32, bool) -> bool,
    pub(crate) pending: Pending,
    pub(crate) memory: Memory,
    /// The identity that the next object or exception gets.
    pub next_identity: u32,
    /// Gives weak pointers, ephemerons and finalisers their meaning, once there are any.
    pub weak_hook: Option<WeakHook>,
    /// The hook's own lists. The collector leaves them to the hook.
    pub weak_lists: [Value; 3],
    pub local_roots: *mut LocalRoots,
    pub statistics: Statistics,
    pub(crate) monitor: crate::monitor::Monitor,
    /// How many more steps a bounded run may take.
    #[cfg(feature = "host")]
    pub(crate) fuel: u64,
}

/// A [`Runtime`] on a board.
#[repr(C)]
pub struct Vm<B> {
    pub(crate) runtime: Runtime,
    pub(crate) primitives: *const Entry<B>,
    pub(crate) streams: Streams<B>,
    pub board: B,
}

impl<B> Vm<B> {
    /// Lends both parts at once.
    #[inline(always)]
    pub fn split(&mut self) -> (&mut Runtime, &mut B) {
        (&mut self.runtime, &mut self.board)
    }
}

/// Where a linked image and its RAM lie.
#[derive(Clone, Copy)]
pub struct Placement {
    /// What addresses count from on a 64-bit host.
    pub base: *mut u8,
    pub image: u32,
    /// The statics, which the arena follows.
    pub ram: u32,
    /// A multiple of four, from `Image::least_arena_bytes`.
    pub arena_bytes: u32,
}

impl<B> Vm<B> {
    /// Prepares to run an image: gives the statics their first values and lays out the arena.
    ///
    /// # Safety
    /// The image passed the verifier, comes from a type-safe OCaml program and is linked for
    /// `placement`. Its RAM is this VM's alone. `primitives` is the table that the image
    /// was numbered for, and outlives the VM.
    #[inline(always)]
    pub unsafe fn new(placement: Placement, primitives: *const Entry<B>, board: B) -> Self {
        let memory = Memory::new(placement.base);
        // SAFETY: an image starts with its preamble.
        let preamble = unsafe { &*memory.pointer::<Preamble>(placement.image) };
        memory.copy_words(preamble.statics, placement.ram, preamble.statics_bytes);
        let stack_base = placement.ram + preamble.statics_bytes;
        let (heap_end, bitmap) =
            crate::collector::lay_out(memory, stack_base, placement.arena_bytes);
        let runtime = Runtime {
            room: heap_end.saturating_sub(preamble.frame_bytes),
            margin: preamble.frame_bytes,
            floor: stack_base,
            old: heap_end,
            bitmap,
            trap: 0,
            fiber: 0,
            high: 0,
            image: placement.image,
            stack_base,
            heap_end,
            low_water: (heap_end - stack_base) / 2,
            distrust: 0,
            collector: Runtime::make_room,
            pending: Pending::Memory(0),
            memory,
            next_identity: preamble.next_identity,
            weak_hook: None,
            weak_lists: [Value::UNIT; 3],
            local_roots: core::ptr::null_mut(),
            statistics: Statistics::default(),
            monitor: Default::default(),
            #[cfg(feature = "host")]
            fuel: u64::MAX,
        };
        Self {
            runtime,
            primitives,
            streams: Streams::DIRECT,
            board,
        }
    }
}

impl<B> Deref for Vm<B> {
    type Target = Runtime;

    #[inline(always)]
    fn deref(&self) -> &Runtime {
        &self.runtime
    }
}

impl<B> DerefMut for Vm<B> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Runtime {
        &mut self.runtime
    }
}

impl Deref for Runtime {
    type Target = Memory;

    #[inline(always)]
    fn deref(&self) -> &Memory {
        &self.memory
    }
}

/// Allocation.
impl Runtime {
    #[inline(always)]
    pub(crate) fn heap_pointer(&self) -> u32 {
        self.room.wrapping_add(self.margin)
    }

    /// Takes a block from the heap, unless it would come too near the frame at `floor`.
    #[inline(always)]
    pub(crate) fn bump(&mut self, floor: u32, header: Header, words: u32) -> Option<Value> {
        let room = self.room.wrapping_sub(4 * words + 4);
        // An arena is smaller than 2 GB, so the sign is right wherever it lies.
        if (room.wrapping_sub(floor) as i32) < 0 {
            return None;
        }
        self.room = room;
        let start = self.heap_pointer();
        self.store(start, header.0);
        Some(Value(start.wrapping_add(4)))
    }

    /// [`Self::bump`], quicker, for a few words. RAM does not start at address 0, so these cannot wrap around.
    #[inline(always)]
    pub(crate) fn bump_small(&mut self, floor: u32, header: Header) -> Option<Value> {
        let (room, margin) = (self.room.wrapping_sub(header.bytes() + 4), self.margin);
        if room < floor {
            return None;
        }
        self.room = room;
        self.store(room.wrapping_add(margin), header.0);
        Some(Value(room.wrapping_add(margin).wrapping_add(4)))
    }

    /// Makes sure that blocks and scratch space of `words` in all, headers included, will fit.
    #[inline]
    pub fn reserve(&mut self, words: u32) -> Result<()> {
        if words > self.free_bytes() / 4 {
            return Err(self.short_of(words));
        }
        Ok(())
    }

    #[inline(always)]
    fn short_of(&mut self, words: u32) -> Stop {
        self.stop(Pending::Memory(words.saturating_mul(4)))
    }

    /// A block that is not a string. The caller sets every field before the block can be reached.
    #[inline]
    pub fn alloc(&mut self, tag: u8, words: u32) -> Result<Value> {
        if words > MAX_WORDS {
            return Err(self.raise_constant(Predefined::OutOfMemory));
        }
        let block = self.bump(self.floor, Header::new(tag, words), words);
        block.ok_or_else(|| self.short_of(words + 1))
    }

    /// A block of the given fields.
    #[inline]
    pub fn block<const N: usize>(&mut self, tag: u8, fields: [Value; N]) -> Result<Value> {
        let block = self.alloc(tag, N as u32)?;
        for (index, field) in (0..).zip(fields) {
            self.init_field(block, index, field);
        }
        Ok(block)
    }

    /// A string whose bytes the caller sets. Its padding is in place.
    #[inline]
    pub fn alloc_string(&mut self, length: u32) -> Result<Value> {
        if length > MAX_STRING {
            return Err(self.raise_constant(Predefined::OutOfMemory));
        }
        let words = length / 4 + 1;
        let string = self.bump(self.floor, Header::string(length), words);
        let string = string.ok_or_else(|| self.short_of(words + 1))?;
        self.set_word(string, words - 1, 0);
        Ok(string)
    }

    /// A string of the given bytes.
    pub fn string(&mut self, bytes: &[u8]) -> Result<Value> {
        let string = self.alloc_string(bytes.len() as u32)?;
        // SAFETY: the string is new, so apart from `bytes`, and has their length.
        unsafe {
            self.pointer::<u8>(string.0)
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        Ok(string)
    }

    pub fn box_float(&mut self, number: f64) -> Result<Value> {
        let block = self.alloc(tag::FLOAT, 2)?;
        self.set_float(block, 0, number);
        Ok(block)
    }

    /// Sets a field of any block: the one store that keeps the collector informed.
    #[inline(always)]
    pub fn set_field(&mut self, block: Value, index: u32, value: Value) {
        let address = block.address_of(index);
        self.store(address, value.0);
        if address >= self.old && value.is_block() && value.0 <= self.old {
            self.remember(address);
        }
    }

    /// Whether the block is younger than the last collection, so that its fields need no barrier.
    #[inline(always)]
    pub fn is_young(&self, block: Value) -> bool {
        (self.heap_pointer()..self.old).contains(&block.0.wrapping_sub(4))
    }

    /// Whether the block is in the heap, and can thus die.
    #[inline(always)]
    pub fn is_in_heap(&self, block: Value) -> bool {
        (self.heap_pointer()..self.heap_end).contains(&block.0.wrapping_sub(4))
    }

    /// The gap between stack and heap.
    #[inline(always)]
    pub fn free_bytes(&self) -> u32 {
        self.room.saturating_sub(self.floor)
    }

    /// What the heap's blocks take, dead or alive.
    pub fn heap_bytes(&self) -> u32 {
        self.heap_end - self.heap_pointer()
    }

    /// What lies on the stack below the running frame.
    pub fn stack_bytes(&self) -> u32 {
        self.floor - self.stack_base
    }

    /// What stack and heap share.
    pub fn capacity_bytes(&self) -> u32 {
        self.heap_end - self.stack_base
    }
}

/// Scratch space: a stack of words in the gap, which is gone when the primitive returns.
impl Runtime {
    /// Takes `words` of scratch space, to be used through [`Memory::word`] like a block without a header.
    #[inline]
    pub fn scratch(&mut self, words: u32) -> Result<Value> {
        self.reserve(words)?;
        let start = self.scratch_top();
        self.floor += 4 * words;
        Ok(start)
    }

    /// Where the next scratch space will start.
    #[inline(always)]
    pub fn scratch_top(&self) -> Value {
        Value(self.floor.wrapping_add(self.margin))
    }

    /// Gives back the last `words` of scratch space, and returns them for a last read.
    #[inline(always)]
    pub fn release_scratch(&mut self, words: u32) -> Value {
        self.floor -= 4 * words;
        self.scratch_top()
    }
}

/// Ways for a primitive not to return.
impl Runtime {
    #[inline(always)]
    fn stop(&mut self, pending: Pending) -> Stop {
        self.pending = pending;
        Stop(())
    }

    #[inline(always)]
    pub(crate) fn preamble(&self) -> &Preamble {
        // SAFETY: an image starts with its preamble, and outlives the VM.
        unsafe { &*self.pointer::<Preamble>(self.image) }
    }

    /// `[||]`, which is physically equal to every other empty array.
    #[inline(always)]
    pub fn empty_array(&self) -> Value {
        Value(self.image + size_of::<Preamble>() as u32)
    }

    /// The constructor of a predefined exception.
    #[inline(always)]
    pub fn predefined(&self, exception: Predefined) -> Value {
        Value(self.image + exception.offset())
    }

    #[inline(always)]
    pub fn raise(&mut self, exception: Value) -> Stop {
        self.stop(Pending::Raise(exception))
    }

    /// Raises a predefined exception that takes no argument.
    #[inline(always)]
    pub fn raise_constant(&mut self, exception: Predefined) -> Stop {
        self.raise(self.predefined(exception))
    }

    /// Raises a predefined exception with its argument.
    #[cold]
    pub fn raise_with(&mut self, exception: Predefined, argument: Value) -> Stop {
        match self.block(0, [self.predefined(exception), argument]) {
            Ok(exception) => self.raise(exception),
            Err(stop) => stop,
        }
    }

    /// Raises `Failure`, `Invalid_argument` or `Sys_error`.
    #[cold]
    pub fn raise_message(&mut self, exception: Predefined, message: &str) -> Stop {
        match self.string(message.as_bytes()) {
            Ok(message) => self.raise_with(exception, message),
            Err(stop) => stop,
        }
    }

    #[inline(always)]
    pub fn failure(&mut self, message: &str) -> Stop {
        self.raise_message(Predefined::Failure, message)
    }

    #[inline(always)]
    pub fn invalid_argument(&mut self, message: &str) -> Stop {
        self.raise_message(Predefined::InvalidArgument, message)
    }

    /// Has the interpreter collect, after which the primitive counts as having returned unit.
    #[inline(always)]
    pub fn collect_and_return(&mut self, full: bool) -> Stop {
        self.stop(Pending::Collect { full })
    }

    /// Ends the program at once, without its exit handlers.
    #[inline(always)]
    pub fn exit(&mut self, status: i32) -> Stop {
        self.stop(Pending::Exit(status))
    }

    /// Counts one turn of a loop that cyclic data could make endless, so that a bounded run ends.
    /// It costs nothing on a device.
    #[inline(always)]
    pub fn step(&mut self) -> Result<()> {
        #[cfg(feature = "host")]
        match self.fuel.checked_sub(1) {
            Some(fuel) => self.fuel = fuel,
            None => return Err(self.exit(crate::host::STOPPED)),
        }
        Ok(())
    }
}
