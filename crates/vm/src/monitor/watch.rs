//! Watching every instruction of a run on the host, for profiles and for the memory that it needs.
//!
//! To learn that, the watcher hides all but a *limit* of the arena in the margin, and raises the
//! limit whenever a full collection leaves little of it free. A collection uncovers the whole
//! arena for the instruction that asked for it, so the program never notices.

extern crate std;

use super::Report;
use crate::collector::Collection;
use crate::host::{Machine, Runner, Settings};
use crate::interpreter::{Registers, arguments};
use crate::{Entry, Runtime, Value, Vm};
use ocaml_riot_image::{Image, Opcode};
use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{io, vec, vec::Vec};

/// A call within a chain of calls. Recursion leads back to the first call from the same position.
#[derive(Clone, Copy, Debug, Default)]
pub struct Call {
    /// The index of the call that it is within. Call 0 is the program itself.
    pub caller: usize,
    pub position: u32,
}

/// An instruction within a chain of calls, and what it cost there.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spot {
    pub call: usize,
    pub position: u32,
    /// How often it ran.
    pub steps: u64,
    pub allocated_bytes: u64,
    /// The number of the primitive that it calls, and the host's time in that.
    pub primitive: Option<(u16, Duration)>,
    /// The blocks from here, and their bytes, that were live when the heap was at its largest.
    pub live: [u32; 2],
}

/// What has been seen of one program, over any number of starts.
#[derive(Default)]
pub struct Watcher {
    /// Whether to find [`Self::needed_bytes`] and [`Spot::live`], which takes many collections.
    pub measures_memory: bool,
    /// If set, how many more instructions may run.
    pub fuel: Option<u64>,
    pub calls: Vec<Call>,
    pub spots: Vec<Spot>,
    /// The host's time for all of it.
    pub elapsed: Duration,
    /// How the last start ended.
    pub report: Report,
    /// The most of the arena that heap and stack were given.
    limit: u32,
    /// The most that was live.
    peak: u32,
    call_indices: HashMap<(usize, u32), usize>,
    spot_indices: HashMap<(usize, u32), usize>,
}

const NO_LABEL: usize = usize::MAX;

/// The spot that allocated each block of the heap, for the collector to keep up to date.
#[derive(Default)]
pub(super) struct Origins {
    is_kept: bool,
    /// The running instruction.
    spot: usize,
    /// Blocks and their spots, the oldest and thus highest first.
    blocks: Vec<(Value, usize)>,
    /// The blocks from this address on are in `blocks`.
    known: u32,
    /// The most that was live, and each spot's blocks and bytes then.
    peak: u32,
    at_peak: HashMap<usize, [u32; 2]>,
}

impl Runtime {
    /// Gives the blocks that have no origin yet the running instruction's.
    fn label_new_blocks(&mut self) {
        let (start, mut origins) = (
            self.heap_pointer(),
            core::mem::take(&mut self.monitor.origins.blocks),
        );
        let (count, Origins { spot, known, .. }) = (origins.len(), &self.monitor.origins);
        origins.extend(self.blocks(start, *known).map(|(block, _)| (block, *spot)));
        origins[count..].reverse();
        (self.monitor.origins.blocks, self.monitor.origins.known) = (origins, start);
    }

    /// Uses the origins for labels of the host's choosing instead.
    pub(crate) fn keep_labels(&mut self) {
        self.monitor.origins = Origins {
            is_kept: true,
            spot: NO_LABEL,
            known: self.heap_end,
            peak: u32::MAX,
            ..Origins::default()
        };
    }

    fn label_of(&mut self, block: Value) -> Option<&mut usize> {
        if block.0 <= self.monitor.origins.known {
            self.label_new_blocks();
        }
        let blocks = &mut self.monitor.origins.blocks;
        let index = blocks.binary_search_by(|(other, _)| block.0.cmp(&other.0));
        Some(&mut blocks[index.ok()?].1)
    }

    /// Gives a block of the heap a number, which stays with it when it moves.
    pub fn set_label(&mut self, block: Value, label: usize) {
        self.label_of(block)
            .into_iter()
            .for_each(|old| *old = label);
    }

    pub fn label(&mut self, block: Value) -> Option<usize> {
        self.label_of(block)
            .copied()
            .filter(|&label| label != NO_LABEL)
    }

    pub(super) fn note_origins(&mut self, full: bool) {
        let (memory, start, live) = (self.memory, self.heap_pointer(), self.heap_bytes());
        let origins = &mut self.monitor.origins;
        origins.known = start;
        if origins.is_kept && full && live > origins.peak {
            origins.peak = live;
            origins.at_peak.clear();
            for run in origins.blocks.chunk_by(|a, b| a.1 == b.1) {
                let [blocks, bytes] = origins.at_peak.entry(run[0].1).or_default();
                *blocks += run.len() as u32;
                *bytes += run
                    .iter()
                    .map(|&(block, _)| 4 + 4 * memory.size(block))
                    .sum::<u32>();
            }
        }
    }
}

impl Collection<'_> {
    pub(super) fn move_origins(&mut self) {
        if !self.runtime.monitor.origins.is_kept {
            return;
        }
        self.runtime.label_new_blocks();
        let mut blocks = core::mem::take(&mut self.runtime.monitor.origins.blocks);
        let condemned =
            blocks.split_off(blocks.partition_point(|(block, _)| block.0 > self.runtime.old));
        let survivors = condemned
            .into_iter()
            .filter(|&(block, _)| self.is_live(block));
        blocks.extend(survivors.map(|(block, spot)| (self.new_address(block), spot)));
        self.runtime.monitor.origins.blocks = blocks;
    }
}

extern "C" fn microseconds() -> u32 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_micros() as u32
}

impl Watcher {
    pub fn new(measures_memory: bool) -> Self {
        Self {
            measures_memory,
            calls: vec![Call::default()],
            ..Self::default()
        }
    }

    /// An arena in which the run fits, with a few percent to spare.
    pub fn needed_bytes(&self) -> u32 {
        crate::collector::arena_for(self.limit)
    }

    fn spot(&mut self, call: usize, position: u32) -> usize {
        *self
            .spot_indices
            .entry((call, position))
            .or_insert_with(|| {
                self.spots.push(Spot {
                    call,
                    position,
                    ..Spot::default()
                });
                self.spots.len() - 1
            })
    }

    fn call(&mut self, caller: usize, position: u32) -> usize {
        *self
            .call_indices
            .entry((caller, position))
            .or_insert_with(|| {
                let chain =
                    core::iter::successors(Some(caller), |&call| Some(self.calls[call].caller));
                let earlier = chain
                    .take_while(|&call| call != 0)
                    .find(|&call| self.calls[call].position == position);
                earlier.unwrap_or_else(|| {
                    self.calls.push(Call { caller, position });
                    self.calls.len() - 1
                })
            })
    }
}

impl Runner for Watcher {
    fn run<B>(
        &mut self,
        image: &Image,
        entries: &[Entry<B>],
        board: B,
        settings: &Settings,
    ) -> io::Result<i32> {
        let mut machine = Machine::new(image, entries, board, settings.memory)?;
        machine.protect_flash()?;
        let vm = &mut machine.vm;
        vm.monitor.origins = Origins {
            is_kept: self.measures_memory,
            known: vm.heap_end,
            peak: self.peak,
            ..Origins::default()
        };
        vm.monitor.stopwatch = self.measures_memory.then_some(microseconds);
        self.limit = self.limit.max(image.least_arena_bytes());
        let progress = Progress {
            frames: vec![(vm.stack_base, 0)],
            recent: vec![usize::MAX; image.bytes.len()],
            spot: self.spot(0, 0),
            allocated: 0,
            in_primitive: None,
            start: Instant::now(),
            collections: [0; 2],
            is_hidden: false,
            watcher: self,
        };
        let mut run = Run { vm, progress };
        Ok(run.vm.run_with(|vm, registers| {
            run.progress.step(vm, registers);
            let fuel = &mut run.progress.watcher.fuel;
            *fuel = fuel.map(|left| left.saturating_sub(1));
            *fuel != Some(0)
        }))
    }
}

/// One start of the program. Dropping it takes the last figures.
struct Run<'a, B> {
    vm: &'a mut Vm<B>,
    progress: Progress<'a>,
}

struct Progress<'a> {
    watcher: &'a mut Watcher,
    /// The base of each frame, and its call.
    frames: Vec<(u32, usize)>,
    /// For each position, the spot that it last had.
    recent: Vec<usize>,
    /// The instruction that ran last.
    spot: usize,
    allocated: u64,
    in_primitive: Option<(u16, Instant)>,
    start: Instant,
    /// The minor and full collections, as of the last look at the limit.
    collections: [u32; 2],
    is_hidden: bool,
}

impl Progress<'_> {
    fn step(&mut self, runtime: &mut Runtime, registers: Registers) {
        self.settle(runtime);
        let (base, position) = (
            runtime.address(registers.frame),
            runtime.position(runtime.address(registers.pc)),
        );
        let call = self.follow_frames(runtime, base);
        let (earlier, watcher) = (self.spot, &mut *self.watcher);
        // The stubs, which lie before the functions, count as the instruction that led to them.
        if let Some(recent) = self.recent.get_mut(position as usize) {
            if watcher
                .spots
                .get(*recent)
                .is_none_or(|spot| spot.call != call)
            {
                *recent = watcher.spot(call, position);
            }
            self.spot = *recent;
        }
        watcher.spots[self.spot].steps += 1;
        if watcher.measures_memory {
            runtime.monitor.origins.spot = self.spot;
            self.keep_to_limit(runtime, base, earlier == self.spot);
        }
        if [Opcode::Primitive as usize, Opcode::PrimitivePair as usize]
            .contains(&registers.opcode())
        {
            self.in_primitive = Some((registers.operand(1), Instant::now()));
        }
    }

    /// Charges the last instruction with what it did.
    fn settle(&mut self, runtime: &mut Runtime) {
        let spot = &mut self.watcher.spots[self.spot];
        if let Some((number, start)) = self.in_primitive.take() {
            spot.primitive.get_or_insert((number, Duration::ZERO)).1 += start.elapsed();
        }
        let allocated = runtime.statistics.freed_bytes + u64::from(runtime.heap_bytes());
        if allocated != self.allocated {
            spot.allocated_bytes += allocated - core::mem::replace(&mut self.allocated, allocated);
            if self.watcher.measures_memory {
                runtime.label_new_blocks();
            }
        }
    }

    /// Gives the call that the frame at `base` is for.
    fn follow_frames(&mut self, runtime: &Runtime, base: u32) -> usize {
        while self.frames.pop_if(|top| top.0 > base).is_some() {}
        let (known, (top, mut call)) = (self.frames.len(), self.frames[self.frames.len() - 1]);
        // Resuming a continuation brings several frames at once.
        let mut next = base;
        while next > top {
            self.frames.push((next, 0));
            next = runtime.caller(next).1;
        }
        self.frames[known..].reverse();
        for frame in &mut self.frames[known..] {
            call = self.watcher.call(call, runtime.caller(frame.0).0);
            frame.1 = call;
        }
        call
    }

    /// `again` says that the instruction has just collected, and must now find its room.
    fn keep_to_limit(&mut self, runtime: &mut Runtime, base: u32, again: bool) {
        let collections = [
            runtime.statistics.minor_collections,
            runtime.statistics.full_collections,
        ];
        if again || self.is_hidden && collections == self.collections {
            return;
        }
        let frame_bytes = runtime.preamble().frame_bytes;
        let used = base - runtime.stack_base + frame_bytes + runtime.heap_bytes();
        let limit = &mut self.watcher.limit;
        if collections[1] != self.collections[1] {
            *limit = (*limit).max(used + used / 16).min(runtime.capacity_bytes());
        }
        (self.collections, self.is_hidden) = (collections, true);
        if *limit >= runtime.capacity_bytes() {
            return;
        }
        // Too little is free after a minor collection: what is live shows in a full one, at once.
        let is_tight = used + used / 32 > *limit;
        runtime.low_water = if is_tight { u32::MAX } else { 0 };
        let visible = if is_tight { used } else { *limit };
        let heap_pointer = runtime.heap_pointer();
        runtime.margin = frame_bytes + (runtime.capacity_bytes().saturating_sub(visible) & !3);
        runtime.room = heap_pointer - runtime.margin;
    }
}

impl<B> Drop for Run<'_, B> {
    fn drop(&mut self) {
        let Self { vm, progress } = self;
        progress.settle(vm);
        let watcher = &mut *progress.watcher;
        watcher.elapsed += progress.start.elapsed();
        // A run ends in a primitive, be it `exit` or one in which the board ends it.
        if watcher.measures_memory && vm.monitor.frame != 0 {
            let registers = Registers::at(vm.memory, vm.monitor.pc, vm.monitor.frame);
            vm.collect_in_primitive(arguments(registers), 0, true);
        }
        watcher.report = vm.report();
        let origins = &vm.monitor.origins;
        if origins.peak > watcher.peak {
            watcher.peak = origins.peak;
            for (index, spot) in watcher.spots.iter_mut().enumerate() {
                spot.live = origins.at_peak.get(&index).copied().unwrap_or_default();
            }
        }
    }
}
