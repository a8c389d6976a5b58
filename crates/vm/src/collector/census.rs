//! Walks over the heap, to count what it holds and to check it.

#[cfg(feature = "host")]
use crate::tag;
use crate::{Header, Runtime, Value};

/// An arena in which the collector leaves `capacity` bytes to heap and stack, beside so many of `statics`.
#[cfg(feature = "host")]
pub fn arena_for(capacity: u32, statics: u32) -> u32 {
    let plain = capacity + capacity / 16 + 20;
    // The pacer's tables grow with the arena, by far less than this.
    (plain + super::pacer::table_bytes(plain + plain / 16, statics)).next_multiple_of(4)
}

impl Runtime {
    /// The blocks in a part of the heap, dead or alive. They have no gaps between them.
    #[inline(always)]
    pub(crate) fn blocks(
        &self,
        mut start: u32,
        end: u32,
    ) -> impl Iterator<Item = (Value, Header)> + use<> {
        let memory = self.memory;
        core::iter::from_fn(move || {
            let (block, header) = (
                Value(start + 4),
                Header((start < end).then(|| memory.load(start))?),
            );
            start += 4 + 4 * header.words();
            Some((block, header))
        })
    }

    /// Whether [`Self::blocks`] finds its way from the youngest block to the old ones.
    pub(crate) fn young_blocks_adjoin(&self) -> bool {
        let last = self.blocks(self.heap_pointer(), self.old).last();
        last.is_none_or(|(block, header)| block.address_of(header.words()) == self.old)
    }
}

#[cfg(feature = "monitor")]
impl super::Collection<'_> {
    /// What marking has found below the address `end`, if all `survivors` will start at that address.
    #[inline(always)]
    pub(crate) fn live_bytes_below(&self, end: u32, survivors: u32) -> u32 {
        // Blocks keep their order, so these are the bytes that will lie below the first of the others.
        let other = self.bitmap.next_set(end, self.top).min(self.top);
        self.forward(other + 4) - 4 - survivors
    }
}

#[cfg(feature = "host")]
impl Runtime {
    /// [`Self::make_room`], after a check that each old pointer to a young block is remembered.
    /// That takes time in proportion to the old blocks, so many of them are checked less often.
    pub(crate) fn check_and_make_room(
        &mut self,
        frame: super::Frame,
        bytes: u32,
        full: bool,
    ) -> bool {
        const BYTES_PER_COLLECTION: u32 = 2048;
        let period = (self.heap_end - self.old) / BYTES_PER_COLLECTION + 1;
        if self.heap_pointer() != self.old
            && self.statistics.minor_collections.is_multiple_of(period)
        {
            let statics = self.stack_base - self.preamble().statics_bytes;
            let statics = self.blocks(statics, self.first_static_root());
            let old = self.blocks(self.old, self.heap_end);
            let blocks = statics.chain(old.filter(|&(block, _)| !self.awaits_sweep(block)));
            // Only their masks tell the values in a continuation's frames from other words.
            for (block, header) in blocks
                .filter(|(_, header)| header.tag() < tag::ABSTRACT && header.tag() != tag::SEGMENT)
            {
                for index in 0..header.fields() {
                    assert!(
                        !self.is_forgotten(block.address_of(index)),
                        "field {index} of an old block of tag {} points to a young one, but is not remembered",
                        header.tag()
                    );
                }
            }
        }
        match self.is_paced() {
            true => self.pace_under_stress(frame, bytes, full),
            false => self.make_room(frame, bytes, full),
        }
    }

    /// Whether the field at `address` is old, points to a young block and is not remembered.
    pub(crate) fn is_forgotten(&self, address: u32) -> bool {
        let value = Value(self.load(address));
        self.is_watched(address)
            && value.is_block()
            && self.is_young(value)
            && !self.bits().get(address)
    }
}
