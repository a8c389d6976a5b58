//! A runtime with its board and its primitives, and how one is started.

use super::{Pending, Runtime};
use crate::collector::{Statistics, lay_out, pacer};
use crate::prims::streams::Streams;
use crate::{Entry, Memory, Part, Value};
use core::ops::{Deref, DerefMut};
use ocaml_riot_image::layout::Preamble;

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
    /// As in the image's preamble. Here it is a constant, which leaves out the collector that is not needed.
    pub statics_bytes: u32,
    /// A multiple of four, from `Image::least_arena_bytes`.
    pub arena_bytes: u32,
}

impl<B> Vm<B> {
    /// Prepares to run an image: gives the statics their first values and lays out the arena.
    ///
    /// # Safety
    /// The image passed the verifier, comes from a type-safe OCaml program and is linked for
    /// `placement`. Its RAM is this VM's alone, and may hold any bits. `primitives` is the table that the image
    /// was numbered for, each of them keeps to its row, and the table outlives the VM.
    #[inline(always)]
    pub unsafe fn new(placement: Placement, primitives: *const Entry<B>, board: B) -> Self {
        let memory = Memory::new(placement.base);
        // SAFETY: an image starts with its preamble.
        let preamble = unsafe { &*memory.pointer::<Preamble>(placement.image) };
        memory.copy_words(preamble.statics, placement.ram, placement.statics_bytes);
        let stack_base = placement.ram + placement.statics_bytes;
        let spared = pacer::table_bytes(placement.arena_bytes, placement.statics_bytes);
        let (heap_end, bitmap) = lay_out(memory, stack_base, placement.arena_bytes, spared);
        let mut runtime = Runtime {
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
            live: 0,
            full_credit: 0,
            least_margin: preamble.frame_bytes,
            lacked_room: false,
            collector: match Part::Collector.is_linked() {
                true => Runtime::make_room,
                false => |_, _, _, _| false,
            },
            pending: Pending::Memory(0),
            memory,
            next_identity: preamble.next_identity,
            weak_hook: None,
            weak_lists: [Value::UNIT, Value::UNIT, Value::UNIT],
            local_roots: core::ptr::null_mut(),
            statistics: Statistics::default(),
            pacer: pacer::Pacer::new(memory),
            monitor: Default::default(),
            kept: crate::Kept::NOTHING,
            #[cfg(feature = "host")]
            fuel: u64::MAX,
            #[cfg(feature = "host")]
            was_exhausted: false,
            #[cfg(feature = "host")]
            labels: Default::default(),
        };
        runtime.start_pacing(placement.arena_bytes, spared);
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
