//! What the application's C asks of the collector: global roots, custom blocks and pinned bigarrays.
//!
//! ```text
//! custom block:  kind | next with a finaliser | C's pointer to its operations | C's data
//! ```
//!
//! *Global roots* are one more chain of [`LocalRoots`], which every pause visits.
//!
//! The blocks with *finalisers* are chained, and each collection walks the chain. As with weak pointers
//! that takes time without bound, so the first of them leaves the heap to the plain collector.
//!
//! C expects the elements of a bigarray to stay where they are. So once it has their address they are
//! *pinned* until its function returns, and so is every block above them. A collection in that time
//! cannot close the runs of dead blocks among those. It makes each an abstract block, and C may then
//! allocate from the largest, the *vacancy*.

use super::{Collection, Phase, WeakHook};
use crate::block::{MAX_WORDS, kind, tag};
use crate::{Arguments, Header, LocalRoots, Part, Runtime, Value};
use core::ops::Range;

const NEXT: u32 = 1;
/// The end of the chain.
const NONE: Value = Value(0);

/// In the order of `externals_custom.c`.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum Custom {
    Finalise,
    Compare,
    Hash,
}

/// Applies an operation of custom blocks, at addresses from `base`. False if they lack it, or it has raised.
type Operate = unsafe extern "C" fn(
    base: *mut u8,
    operation: Custom,
    a: Value,
    b: Value,
    result: *mut i32,
) -> bool;

/// What lasts from one call of C to the next. It begins as the `ocaml_vm_kept_t` of `caml/mlvalues.h`.
#[repr(C)]
pub struct Kept {
    pub(super) global_roots: *mut LocalRoots,
    operate: Option<Operate>,
    /// Its start and its end.
    arena: [u32; 2],
    /// [`hook`], once there is need of it.
    pub(super) hook: Option<WeakHook>,
    /// The newest block with a finaliser.
    finalised: Value,
    /// The header of the lowest pinned block, or 0.
    pinned: u32,
    /// While this is not empty no block is young, so its blocks can be filled without the barrier.
    vacancy: Range<u32>,
}

impl Kept {
    pub(crate) const NOTHING: Self = Self {
        global_roots: core::ptr::null_mut(),
        operate: None,
        arena: [0; 2],
        hook: None,
        finalised: NONE,
        pinned: 0,
        vacancy: 0..0,
    };
}

impl Runtime {
    /// For C to write to, which must keep each global root alive until it is unchained.
    #[inline(always)]
    pub fn kept(&mut self) -> *mut Kept {
        self.kept.arena = [self.stack_base, self.heap_end];
        &raw mut self.kept
    }

    /// Whether a block of the custom tag was made by `caml_alloc_custom`.
    #[inline(always)]
    pub(crate) fn is_of_c(&self, block: Value) -> bool {
        Part::Externals.is_linked() && self.field(block, 0) == Value::int(kind::OF_C)
    }

    /// What C's operation makes of its custom blocks, if they have it.
    #[inline(never)]
    pub(crate) fn operate(&self, operation: Custom, a: Value, b: Value) -> Option<i32> {
        let mut result = 0;
        // SAFETY: C has set the function, which reads the blocks and does not call the VM.
        unsafe { self.kept.operate?(self.pointer(0), operation, a, b, &mut result) }
            .then_some(result)
    }

    /// Has the finaliser of a custom block called when the block dies.
    ///
    /// # Safety
    /// `block` is a new custom block of C's.
    pub unsafe fn finalise_in_c(&mut self, block: Value) {
        self.init_field(block, NEXT, self.kept.finalised);
        (self.kept.finalised, self.kept.hook) = (block, Some(hook as _));
        self.stop_pacing();
    }

    /// Keeps a block where it is until [`Self::unpin`].
    ///
    /// # Safety
    /// Until then the running external allocates only with [`Self::alloc_beside_pins`].
    pub unsafe fn pin(&mut self, block: Value) {
        let is_in_heap = block.is_block() && self.is_in_heap(block);
        if is_in_heap && (self.kept.pinned == 0 || block.0 <= self.kept.pinned) {
            (self.kept.pinned, self.kept.hook) = (block.0 - 4, Some(hook as _));
        }
    }

    #[inline(always)]
    pub fn unpin(&mut self) {
        (self.kept.pinned, self.kept.vacancy) = (0, 0..0);
    }

    #[inline(always)]
    pub fn has_pins(&self) -> bool {
        self.kept.pinned != 0
    }

    /// Collects everything from within an external.
    ///
    /// # Safety
    /// As for [`Self::collect_for_external`].
    pub unsafe fn collect_fully_for_external(&mut self, call: Arguments) {
        self.collect_in_primitive(call, 0, true);
    }

    /// A block whose fields are unit, or a string, for an external that has pinned others.
    ///
    /// # Safety
    /// As for [`Self::collect_for_external`].
    pub unsafe fn alloc_beside_pins(&mut self, call: Arguments, header: Header) -> Option<Value> {
        let words = header.words();
        let block = self.take_room(header).or_else(|| {
            self.collect_in_primitive(call, words + 1, true);
            self.uncover_gap();
            if self.free_bytes() >= self.kept.vacancy.end - self.kept.vacancy.start {
                self.kept.vacancy = 0..0;
            }
            self.take_room(header)
        })?;
        match header.tag() {
            tag::STRING => self.set_word(block, words - 1, 0),
            _ => (0..words).for_each(|index| self.init_field(block, index, Value::UNIT)),
        }
        Some(block)
    }

    /// From the vacancy if there is one, and else from the whole gap.
    #[inline(never)]
    fn take_room(&mut self, header: Header) -> Option<Value> {
        let Range { start, end } = self.kept.vacancy;
        if start == end {
            if self.is_paced() {
                self.uncover_gap();
            }
            let block = self.bump(self.floor, header, header.words());
            self.cover_gap();
            return block;
        }
        self.cover_gap();
        let at = start + (end - start).checked_sub(4 + 4 * header.words())?;
        if at != start {
            self.make_abstract(start, at);
        }
        self.store(at, header.0);
        self.kept.vacancy.end = at;
        Some(Value(at + 4))
    }

    #[inline(always)]
    fn make_abstract(&self, start: u32, end: u32) {
        self.store(start, Header::new(tag::ABSTRACT, (end - start) / 4 - 1).0);
    }
}

/// It follows the hook of weak pointers, which may bring a block back to life.
fn hook(collection: &mut Collection, phase: Phase) {
    let memory = collection.runtime.memory;
    let (mut block, mut previous) = (collection.runtime.kept.finalised, NONE);
    collection.runtime.kept.finalised = NONE;
    while block != NONE {
        let next = memory.field(block, NEXT);
        if phase == Phase::Trace && !collection.is_live(block) {
            collection.runtime.operate(Custom::Finalise, block, block);
        } else {
            let link = match phase {
                Phase::Trace => block,
                Phase::Relocate => collection.new_address(block),
            };
            match previous {
                NONE => collection.runtime.kept.finalised = link,
                _ => memory.init_field(previous, NEXT, link),
            }
            memory.init_field(block, NEXT, NONE);
            previous = block;
        }
        block = next;
    }
    if phase == Phase::Trace && collection.runtime.has_pins() {
        collection.settle_pinned();
    }
}

impl Collection<'_> {
    /// Marks all that is dead above the lowest pinned block, so that nothing there slides.
    /// The collection is a full one.
    fn settle_pinned(&mut self) {
        #[cfg(feature = "host")]
        self.drop_dead_labels();
        let (mut end, mut vacancy) = (self.runtime.kept.pinned, 0..0);
        loop {
            let start = self.bitmap.next_clear(end, self.top);
            if start >= self.top {
                self.runtime.kept.vacancy = vacancy;
                return;
            }
            let live = self.bitmap.next_set(start, self.top).min(self.top);
            end = live.min(start + 4 * MAX_WORDS);
            self.runtime.make_abstract(start, end);
            self.bitmap.fill(start, end);
            if end - start > vacancy.end - vacancy.start {
                vacancy = start..end;
            }
        }
    }
}
