//! What lets a user see inside a running program: backtraces, figures on memory, and a debugger's
//! way in. The interpreter and the collector call the hooks here. Without the feature `monitor`
//! they call those of `off.rs`, which cost nothing.

pub mod debugger;
mod observer;
pub mod primitives;
pub mod printexc;
mod report;
pub mod text;
mod trace;

pub use observer::{Observer, Occasion};
pub use report::{KINDS, Report};

use crate::collector::Collection;
use crate::interpreter::Registers;
use crate::{Arguments, Part, Runtime, System, Vm};
use core::sync::atomic::Ordering;
use portable_atomic::AtomicPtr;

#[derive(Default)]
pub(crate) struct Monitor {
    /// The addresses of the running instruction and its frame, while that instruction is in a
    /// primitive, collects or fails. At other times the frame is 0.
    pc: u32,
    frame: u32,
    /// The base of the highest frame that has been [noted](Runtime::note_frame).
    highest_frame: u32,
    observer: Option<&'static Observer>,
    debugger: debugger::State,
    /// The address of the string that holds the program's `SourceMap`.
    source_map: u32,
    /// The most that was live after a full collection.
    peak_heap: u32,
    forced_collections: u32,
    promoted_bytes: u64,
    /// Where the old blocks began before this collection.
    old: u32,
    stopwatch: Option<extern "C" fn() -> u32>,
    pause_start: u32,
    longest_pause: u32,
    trace: trace::Trace,
}

impl Runtime {
    /// Says which instruction is about to collect or to raise. A null `pc` is none in particular.
    #[inline(always)]
    pub(crate) fn stand_at(&mut self, registers: Registers) {
        let is_none = cfg!(not(target_pointer_width = "32")) && registers.pc.is_null();
        self.monitor.pc = if is_none {
            0
        } else {
            self.address(registers.pc)
        };
        self.monitor.frame = self.address(registers.frame);
    }

    /// The call of a primitive that has not returned.
    #[cfg(feature = "host")]
    pub(crate) fn last_primitive(&self) -> Option<Registers> {
        let Monitor { pc, frame, .. } = self.monitor;
        (frame != 0).then(|| Registers::at(self.memory, pc, frame))
    }

    #[cfg(feature = "host")]
    pub(crate) fn set_stopwatch(&mut self, clock: extern "C" fn() -> u32) {
        self.monitor.stopwatch = Some(clock);
    }

    /// Ends what [`Self::stand_at`] began.
    #[inline(always)]
    pub(crate) fn move_on(&mut self) {
        self.monitor.frame = 0;
    }

    /// [`Self::stand_at`] for the call of a primitive, which is also where requests are served.
    #[inline(always)]
    pub(crate) fn note_primitive(&mut self, registers: Registers, call: Arguments) {
        self.stand_at(registers);
        self.serve_request(call);
    }

    /// A frame starts at `base`. A device notes those that collect, and the host all.
    #[inline(always)]
    pub(crate) fn note_frame(&mut self, base: u32) {
        self.monitor.highest_frame = self.monitor.highest_frame.max(base);
    }

    /// The program stops for one collection or two.
    #[inline(always)]
    pub(crate) fn note_pause(&mut self) {
        self.note_frame(self.monitor.frame);
        if Part::Statistics.is_linked() {
            self.monitor.old = self.old;
            if let Some(stopwatch) = self.monitor.stopwatch {
                self.monitor.pause_start = stopwatch();
            }
        }
    }

    /// A collection has ended.
    #[inline(always)]
    pub(crate) fn note_collection(&mut self, full: bool) {
        if Part::Statistics.is_linked() {
            if full {
                self.monitor.peak_heap = self.monitor.peak_heap.max(self.heap_bytes());
            }
            self.monitor.old = self.old;
            if let Some(stopwatch) = self.monitor.stopwatch {
                let pause = stopwatch().wrapping_sub(self.monitor.pause_start);
                self.monitor.longest_pause = self.monitor.longest_pause.max(pause);
            }
        }
        self.tell_observer();
        #[cfg(feature = "host")]
        self.count_labels(full);
    }

    /// The pacer has promoted so many `bytes` other than by sliding them.
    #[cfg(feature = "short-pauses")]
    #[inline(always)]
    pub(crate) fn note_promotion(&mut self, bytes: u32) {
        if Part::Statistics.is_linked() {
            self.monitor.promoted_bytes += u64::from(bytes);
        }
    }

    /// The pacer has moved or freed blocks. `moved` says where one is now, if it lives, and leaves 0 as it is.
    #[cfg(feature = "short-pauses")]
    #[inline(always)]
    pub(crate) fn follow_exception(&mut self, moved: impl FnOnce(u32) -> Option<u32>) {
        let exception = &mut self.monitor.trace.exception;
        if Part::Handlers.is_linked() {
            *exception = moved(*exception).unwrap_or(0);
        }
    }

    /// All that has survived its first collection.
    pub(crate) fn promoted_bytes(&self) -> u64 {
        self.monitor.promoted_bytes
    }

    pub(crate) fn note_forced_collection(&mut self) {
        self.monitor.forced_collections = self.monitor.forced_collections.wrapping_add(1);
    }

    pub(crate) fn forced_collections(&self) -> u32 {
        self.monitor.forced_collections
    }
}

impl Collection<'_> {
    /// It is known where the `survivors` will start, and none has moved yet.
    #[inline(always)]
    pub(crate) fn note_survivors(&mut self, survivors: u32) {
        if Part::Statistics.is_linked() {
            let promoted = self.live_bytes_below(self.runtime.monitor.old, survivors);
            self.runtime.monitor.promoted_bytes += u64::from(promoted);
        }
        if Part::Handlers.is_linked() {
            // The backtrace does not keep its exception alive.
            let exception = crate::Value(self.runtime.monitor.trace.exception);
            self.runtime.monitor.trace.exception = match self.is_live(exception) {
                true => self.new_address(exception).0,
                false => 0,
            };
        }
        #[cfg(feature = "host")]
        self.move_labels();
    }
}

/// How a debugger finds the program that is running. It reads the pointer while the program is
/// stopped; no Rust follows it.
#[repr(transparent)]
pub struct Running(AtomicPtr<Runtime>);

impl Running {
    pub const fn none() -> Self {
        Self(AtomicPtr::new(core::ptr::null_mut()))
    }

    /// Shows the program to a debugger until the result is dropped, and to the board's observer.
    #[inline(always)]
    pub fn show<B: System>(&self, vm: &mut Vm<B>) -> impl Drop + use<'_, B> {
        struct Shown<'a>(&'a Running);
        impl Drop for Shown<'_> {
            fn drop(&mut self) {
                self.0.0.store(core::ptr::null_mut(), Ordering::Release);
            }
        }
        if Part::Statistics.is_linked() {
            (vm.monitor.observer, vm.monitor.stopwatch) =
                (vm.board.observer(), vm.board.stopwatch());
        }
        vm.tell_observer();
        self.0.store(&mut **vm, Ordering::Release);
        Shown(self)
    }
}
