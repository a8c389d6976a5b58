//! A number for each block of the heap, which stays with the block when the collector moves it.

extern crate std;

use crate::collector::Collection;
use crate::{Runtime, Value};
use std::collections::HashMap;
use std::vec::Vec;

#[derive(Default)]
pub(crate) struct Labels {
    pub(super) are_kept: bool,
    /// What new blocks get.
    pub(super) next: usize,
    /// Blocks and their labels, the oldest and thus highest first.
    blocks: Vec<(Value, usize)>,
    /// The blocks from this address on are in `blocks`.
    pub(super) known: u32,
    /// The most that a full collection has kept, and the blocks and bytes of each label then.
    pub(super) peak: u32,
    pub(super) at_peak: HashMap<usize, [u32; 2]>,
}

impl Runtime {
    pub(super) fn label_new_blocks(&mut self) {
        let (start, next, known) = (self.heap_pointer(), self.labels.next, self.labels.known);
        let (new, blocks) = (self.blocks(start, known), &mut self.labels.blocks);
        let count = blocks.len();
        blocks.extend(new.map(|(block, _)| (block, next)));
        blocks[count..].reverse();
        self.labels.known = start;
    }

    pub(super) fn label_of(&mut self, block: Value) -> Option<&mut usize> {
        if block.0 <= self.labels.known {
            self.label_new_blocks();
        }
        let blocks = &mut self.labels.blocks;
        let index = blocks.binary_search_by(|(other, _)| block.0.cmp(&other.0));
        Some(&mut blocks[index.ok()?].1)
    }

    /// A collection has ended.
    pub(crate) fn count_labels(&mut self, full: bool) {
        let (memory, start, live) = (self.memory, self.heap_pointer(), self.heap_bytes());
        let labels = &mut self.labels;
        labels.known = start;
        if labels.are_kept && full && live > labels.peak {
            labels.peak = live;
            labels.at_peak.clear();
            for run in labels.blocks.chunk_by(|a, b| a.1 == b.1) {
                let [blocks, bytes] = labels.at_peak.entry(run[0].1).or_default();
                let sizes = run.iter().map(|&(block, _)| 4 + 4 * memory.size(block));
                *blocks += run.len() as u32;
                *bytes += sizes.sum::<u32>();
            }
        }
    }
}

impl Collection<'_> {
    /// For a full collection in which dead blocks are about to pass for live ones.
    pub(crate) fn drop_dead_labels(&mut self) {
        if self.runtime.labels.are_kept {
            self.runtime.label_new_blocks();
            let mut blocks = core::mem::take(&mut self.runtime.labels.blocks);
            blocks.retain(|&(block, _)| self.is_live(block));
            self.runtime.labels.blocks = blocks;
        }
    }

    /// The survivors are known, and none has moved yet.
    pub(crate) fn move_labels(&mut self) {
        if !self.runtime.labels.are_kept {
            return;
        }
        self.runtime.label_new_blocks();
        let mut blocks = core::mem::take(&mut self.runtime.labels.blocks);
        let condemned =
            blocks.split_off(blocks.partition_point(|(block, _)| block.0 > self.runtime.old));
        let survivors = (condemned.into_iter()).filter(|&(block, _)| self.is_live(block));
        blocks.extend(survivors.map(|(block, label)| (self.new_address(block), label)));
        self.runtime.labels.blocks = blocks;
    }
}
