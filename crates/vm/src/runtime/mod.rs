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

mod allocate;
mod stop;
mod vm;

pub(crate) use stop::Pending;
pub use stop::{Result, Stop};
pub use vm::{Placement, Vm};

use crate::collector::{Frame, Kept, Statistics, WeakHook, pacer::Pacer};
use crate::{Memory, Value};
use core::ops::Deref;
use ocaml_riot_image::layout::{Preamble, Predefined};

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
    /// The bytes that the last full collection kept.
    pub(crate) live: u32,
    /// The bytes that full collections may scan before a minor one is tried again.
    pub(crate) full_credit: u32,
    /// The margin that a collection leaves: the largest frame, and the [reserve](crate::prims::reserve).
    pub(crate) least_margin: u32,
    pub(crate) pacer: Pacer,
    /// The arena has run out since the handler of an uncaught exception began, or last printed it.
    pub(crate) lacked_room: bool,
    pub(crate) collector: fn(&mut Self, Frame, u32, bool) -> bool,
    pub(crate) pending: Pending,
    pub(crate) memory: Memory,
    /// The identity that the next object or exception gets.
    pub(crate) next_identity: u32,
    /// Gives weak pointers, ephemerons and finalisers their meaning, once there are any.
    pub(crate) weak_hook: Option<WeakHook>,
    /// The hook's own lists. The collector leaves them to the hook.
    pub(crate) weak_lists: [Value; 3],
    pub(crate) local_roots: *mut LocalRoots,
    pub statistics: Statistics,
    pub(crate) monitor: crate::monitor::Monitor,
    pub(crate) kept: Kept,
    /// How many more steps a bounded run may take.
    #[cfg(feature = "host")]
    pub(crate) fuel: u64,
    /// Whether the program has ever been told that the arena is full.
    #[cfg(feature = "host")]
    pub(crate) was_exhausted: bool,
    #[cfg(feature = "host")]
    pub(crate) labels: crate::host::labels::Labels,
}

impl Deref for Runtime {
    type Target = Memory;

    #[inline(always)]
    fn deref(&self) -> &Memory {
        &self.memory
    }
}

/// The image.
impl Runtime {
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
}

/// The arena.
impl Runtime {
    #[inline(always)]
    pub(crate) fn heap_pointer(&self) -> u32 {
        self.room.wrapping_add(self.margin)
    }

    #[inline(always)]
    pub fn memory(&self) -> Memory {
        self.memory
    }

    /// The head of the chain of values outside the arena. Writing to it takes `unsafe` code, which
    /// must keep each link and its variables alive until it is unchained.
    #[inline(always)]
    pub fn local_roots(&mut self) -> *mut *mut LocalRoots {
        crate::Part::Externals.require();
        &raw mut self.local_roots
    }

    /// Sets a field of a block.
    ///
    /// # Safety
    /// The block lies in RAM, has a field of this index, and may hold `value` there.
    #[inline(always)]
    pub unsafe fn write_field(&mut self, block: Value, index: u32, value: Value) {
        self.set_field(block, index, value);
    }

    /// The one store that keeps the collector informed.
    #[inline(always)]
    pub(crate) fn set_field(&mut self, block: Value, index: u32, value: Value) {
        let address = block.address_of(index);
        self.store(address, value.0);
        if self.is_watched(address) && value.is_block() && value.0 <= self.watched() {
            self.note_store(address, value.0);
        }
    }

    /// Whether the block is younger than the last collection, so that its fields need no barrier.
    #[inline(always)]
    pub(crate) fn is_young(&self, block: Value) -> bool {
        (self.heap_pointer()..self.old).contains(&block.0.wrapping_sub(4))
    }

    /// Whether the block is in the heap, and can thus die.
    #[inline(always)]
    pub fn is_in_heap(&self, block: Value) -> bool {
        (self.heap_pointer()..self.heap_end).contains(&block.0.wrapping_sub(4))
    }

    /// The gap between stack and heap.
    #[inline(always)]
    pub(crate) fn free_bytes(&self) -> u32 {
        self.room.saturating_sub(self.floor)
    }

    /// What the heap's blocks take, dead or alive.
    pub fn heap_bytes(&self) -> u32 {
        self.heap_end - self.heap_pointer() - self.vacant_bytes()
    }

    /// All that the program has ever allocated.
    #[inline(always)]
    pub(crate) fn allocated_bytes(&self) -> u64 {
        self.statistics.allocated_bytes + u64::from(self.old - self.heap_pointer())
    }

    /// What lies on the stack below the running frame.
    pub(crate) fn stack_bytes(&self) -> u32 {
        self.floor - self.stack_base
    }

    /// What stack and heap share.
    pub fn capacity_bytes(&self) -> u32 {
        self.heap_end - self.stack_base
    }
}
