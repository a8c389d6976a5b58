//! What lets a user see inside a running program: backtraces, figures on memory, and a debugger's
//! way in. The interpreter and the collector call the hooks here. Without the feature `monitor`
//! they call those of `off.rs`, which cost nothing.

pub mod debugger;
pub mod primitives;
pub mod printexc;
mod report;
mod trace;

pub use report::{KINDS, Report};

use crate::collector::Collection;
use crate::interpreter::Registers;
use crate::{Arguments, Runtime};
use core::sync::atomic::{Ordering, compiler_fence};
use ocaml_riot_image::sites::Output;
use portable_atomic::AtomicPtr;

type Summary = fn(&Runtime, Option<[u32; 2]>, Output);

struct Exhaustion(Option<Summary>);

impl Default for Exhaustion {
    #[inline(always)]
    fn default() -> Self {
        Self(Some(Runtime::write_report))
    }
}

#[derive(Default)]
pub(crate) struct Monitor {
    /// The addresses of the running instruction and its frame, while that instruction is in a
    /// primitive, collects or fails. At other times the frame is 0.
    pc: u32,
    frame: u32,
    /// The base of the highest frame so far.
    highest_frame: u32,
    /// Set by another thread that wants a report, so that only a firmware with one links it.
    request: Option<fn(&mut Runtime, Arguments)>,
    answer: AtomicPtr<Option<Report>>,
    /// Prints the report after the arena was full. A program that needs no collector has none.
    on_exhaustion: Exhaustion,
    debugger: debugger::State,
    /// The address of the string that holds the program's `Sites`.
    sites: u32,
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
        if let Some(serve) = self.request() {
            serve(self, call);
        }
    }

    #[inline(always)]
    pub(crate) fn has_request(&self) -> bool {
        self.request().is_some()
    }

    #[inline(always)]
    fn request(&self) -> Option<fn(&mut Runtime, Arguments)> {
        // SAFETY: the pointer comes from a reference. The read is volatile because another thread
        // sets the field, which `Running::request` allows only while this one cannot run.
        unsafe { (&raw const self.monitor.request).read_volatile() }
    }

    fn serve_request(&mut self, call: Arguments) {
        self.collect_in_primitive(call, 0, true);
        let answer = self.monitor.answer.load(Ordering::Acquire);
        // SAFETY: `Running::request` was promised a place that stays valid, and is ours until the request is cleared.
        unsafe {
            answer.write(Some(self.report()));
            compiler_fence(Ordering::Release);
            (&raw mut self.monitor.request).write_volatile(None);
        }
    }

    #[inline(always)]
    pub(crate) fn note_no_collector(&mut self) {
        self.monitor.on_exhaustion = Exhaustion(None);
    }

    /// A frame starts at `base`.
    #[inline(always)]
    pub(crate) fn note_frame(&mut self, base: u32) {
        if base > self.monitor.highest_frame {
            self.monitor.highest_frame = base;
        }
    }

    /// The program stops for one collection or two.
    #[inline(always)]
    pub(crate) fn note_pause(&mut self) {
        self.monitor.old = self.old;
        if let Some(stopwatch) = self.monitor.stopwatch {
            self.monitor.pause_start = stopwatch();
        }
    }

    /// A collection has ended.
    #[inline(always)]
    pub(crate) fn note_collection(&mut self, full: bool) {
        self.monitor.old = self.old;
        if full {
            self.monitor.peak_heap = self.monitor.peak_heap.max(self.heap_bytes());
        }
        if let Some(stopwatch) = self.monitor.stopwatch {
            let pause = stopwatch().wrapping_sub(self.monitor.pause_start);
            self.monitor.longest_pause = self.monitor.longest_pause.max(pause);
        }
        #[cfg(feature = "host")]
        self.count_labels(full);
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
    /// The survivors are known, and none has moved yet.
    #[inline(always)]
    pub(crate) fn note_survivors(&mut self) {
        let monitor = &self.runtime.monitor;
        let (exception, promoted) = (monitor.trace.exception, self.live_bytes_below(monitor.old));
        self.runtime.monitor.promoted_bytes += u64::from(promoted);
        // The backtrace does not keep its exception alive.
        self.runtime.monitor.trace.exception = match self.is_live(crate::Value(exception)) {
            true => self.new_address(crate::Value(exception)).0,
            false => 0,
        };
        #[cfg(feature = "host")]
        self.move_labels();
    }
}

/// How other threads and a debugger find the program that is running.
#[repr(transparent)]
pub struct Running(AtomicPtr<Runtime>);

impl Running {
    pub const fn none() -> Self {
        Self(AtomicPtr::new(core::ptr::null_mut()))
    }

    /// Shows `runtime` until the result is dropped, which is before the runtime moves or ends.
    #[inline(always)]
    pub fn show(&self, runtime: &mut Runtime) -> impl Drop + use<'_> {
        struct Shown<'a>(&'a Running);
        impl Drop for Shown<'_> {
            fn drop(&mut self) {
                self.0.0.store(core::ptr::null_mut(), Ordering::Release);
            }
        }
        self.0.store(runtime, Ordering::Release);
        Shown(self)
    }

    /// Has the program collect and fill `answer` before it next calls a primitive.
    ///
    /// # Safety
    /// The program's thread cannot run during this call. `answer` is the same for every request,
    /// stays valid, and is left alone while [`Self::unanswered`] gives figures.
    pub unsafe fn request(&self, answer: *mut Option<Report>) {
        let runtime = self.0.load(Ordering::Acquire);
        if !runtime.is_null() {
            // SAFETY: the runtime is there while it is shown, and its thread reads these fields anew each time.
            unsafe {
                (*runtime).monitor.answer.store(answer, Ordering::Release);
                (&raw mut (*runtime).monitor.request).write_volatile(Some(Runtime::serve_request));
            }
        }
    }

    /// While a request waits, the figures that can be had without a collection.
    ///
    /// # Safety
    /// The program's thread cannot run during this call.
    pub unsafe fn unanswered(&self) -> Option<Report> {
        // SAFETY: the runtime is there while it is shown, and the caller keeps it from changing.
        let runtime = unsafe { self.0.load(Ordering::Acquire).as_ref() }?;
        runtime.monitor.request.map(|_| runtime.counters())
    }
}
