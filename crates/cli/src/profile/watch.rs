//! Watching every instruction of a run on the host, for profiles and for the memory that it needs.
//!
//! To learn that, the watcher hides all but a *limit* of the arena, and raises the
//! limit whenever a full collection leaves little of it free. A collection uncovers the whole
//! arena for the instruction that asked for it, so the program never notices.

use ocaml_riot_vm::host::{self, Machine, Onlooker, Runner, Settings, Trusted};
use ocaml_riot_vm::monitor::Report;
use std::collections::HashMap;
use std::io;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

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
    statics_bytes: u32,
    /// The most that was live.
    peak: u32,
    call_indices: HashMap<(usize, u32), usize>,
    spot_indices: HashMap<(usize, u32), usize>,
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
        host::arena_for(self.limit, self.statics_bytes)
    }

    /// An arena of which the run never fills more than half, and in which pauses are thus short.
    pub fn unhurried_bytes(&self) -> u32 {
        (2 * self.needed_bytes())
            .max(self.statics_bytes)
            .max(32 << 10)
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
    fn run<B>(&mut self, program: &Trusted<B>, board: B, settings: &Settings) -> io::Result<i32> {
        let (mut machine, image) = (
            Machine::new(program, board, settings.memory)?,
            program.image(),
        );
        if self.measures_memory {
            machine.onlooker().time_pauses(microseconds);
        }
        self.limit = self.limit.max(image.least_arena_bytes());
        self.statics_bytes = image.statics_bytes();
        let progress = Progress {
            frames: vec![(machine.onlooker().frame(), 0)],
            recent: vec![usize::MAX; image.bytes.len()],
            spot: self.spot(0, 0),
            allocated: 0,
            in_primitive: None,
            start: Instant::now(),
            collections: [0; 2],
            is_hidden: false,
            watcher: self,
        };
        let mut run = Run { machine, progress };
        Ok(run.machine.run_watched(|onlooker| {
            run.progress.step(onlooker);
            let fuel = &mut run.progress.watcher.fuel;
            *fuel = fuel.map(|left| left.saturating_sub(1));
            *fuel != Some(0)
        }))
    }
}

/// One start of the program. Dropping it takes the last figures.
struct Run<'a, B> {
    machine: Machine<'a, B>,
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
    fn step(&mut self, onlooker: &mut Onlooker) {
        self.settle(onlooker);
        let (call, position) = (
            self.follow_frames(onlooker),
            onlooker.position().unwrap_or(u32::MAX),
        );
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
            onlooker.label_next(self.spot);
            self.keep_to_limit(onlooker, earlier == self.spot);
        }
        self.in_primitive = onlooker.primitive().map(|number| (number, Instant::now()));
    }

    /// Charges the last instruction with what it did.
    fn settle(&mut self, onlooker: &Onlooker) {
        let spot = &mut self.watcher.spots[self.spot];
        if let Some((number, start)) = self.in_primitive.take() {
            spot.primitive.get_or_insert((number, Duration::ZERO)).1 += start.elapsed();
        }
        let allocated = onlooker.allocated_bytes();
        spot.allocated_bytes += allocated - std::mem::replace(&mut self.allocated, allocated);
    }

    /// Gives the call that the running frame is for.
    fn follow_frames(&mut self, onlooker: &Onlooker) -> usize {
        while self.frames.pop_if(|top| top.0 > onlooker.frame()).is_some() {}
        let (top, mut call) = self.frames[self.frames.len() - 1];
        if onlooker.frame() > top {
            // Resuming a continuation brings several frames at once.
            let new: Vec<_> = onlooker
                .calls()
                .take_while(|&(base, _)| base > top)
                .collect();
            for &(base, position) in new.iter().rev() {
                call = self.watcher.call(call, position);
                self.frames.push((base, call));
            }
        }
        call
    }

    /// `again` says that the instruction has just collected, and must now find its room.
    fn keep_to_limit(&mut self, onlooker: &mut Onlooker, again: bool) {
        let statistics = onlooker.statistics();
        let collections = [statistics.minor_collections, statistics.full_collections];
        if again || self.is_hidden && collections == self.collections {
            return;
        }
        let (used, capacity) = (onlooker.used_bytes(), onlooker.capacity_bytes());
        let limit = &mut self.watcher.limit;
        if collections[1] != self.collections[1] {
            *limit = (*limit).max(used + used / 16).min(capacity);
        }
        (self.collections, self.is_hidden) = (collections, true);
        if *limit < capacity {
            // Too little is free after a minor collection: what is live shows in a full one, at once.
            let is_tight = used + used / 32 > *limit;
            onlooker.hide_all_but(if is_tight { used } else { *limit }, is_tight);
        }
    }
}

impl<B> Drop for Run<'_, B> {
    fn drop(&mut self) {
        let (mut onlooker, progress) = (self.machine.onlooker(), &mut self.progress);
        progress.settle(&onlooker);
        let watcher = &mut *progress.watcher;
        watcher.elapsed += progress.start.elapsed();
        // A run ends in a primitive, be it `exit` or one in which the board ends it.
        if watcher.measures_memory {
            onlooker.collect();
        }
        watcher.report = onlooker.report();
        let (peak, by_spot) = onlooker.peak();
        if peak > watcher.peak {
            watcher.peak = peak;
            for (index, spot) in watcher.spots.iter_mut().enumerate() {
                spot.live = by_spot.get(&index).copied().unwrap_or_default();
            }
        }
    }
}
