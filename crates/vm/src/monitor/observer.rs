//! How another thread, such as a shell's, learns of the program's memory.
//!
//! The [`Runtime`] belongs to the program's thread alone. So the other thread only raises a flag,
//! and the program's thread hands it copies of the figures.

use super::Report;
use crate::{Arguments, Part, Runtime};
use portable_atomic::{AtomicBool, Ordering};

/// Why the program hands over a [`Report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// It was asked, and has collected. The report is complete.
    Asked,
    /// It starts, has collected or is about to sleep, and may not be able to answer for a while.
    /// The heap may hold garbage, and no blocks are counted.
    InPassing,
}

/// What a board gives from [`System::observer`](crate::System::observer).
pub struct Observer {
    is_asking: AtomicBool,
    receive: fn(Report, Occasion),
    // The VM calls these two through pointers, so that only a firmware with an observer links them.
    answer: fn(&mut Runtime, &Observer, Arguments),
    tell_in_passing: fn(&Runtime, &Observer),
}

impl Observer {
    /// `receive` is called on the program's thread.
    pub const fn new(receive: fn(Report, Occasion)) -> Self {
        Self {
            is_asking: AtomicBool::new(false),
            receive,
            answer: |runtime, observer, call| {
                observer.is_asking.store(false, Ordering::Relaxed);
                runtime.collect_in_primitive(call, 0, true);
                (observer.receive)(runtime.report(), Occasion::Asked);
            },
            tell_in_passing: |runtime, observer| {
                (observer.receive)(runtime.counters(), Occasion::InPassing);
            },
        }
    }

    /// Has the program collect and report before it next calls a primitive.
    pub fn ask(&self) {
        self.is_asking.store(true, Ordering::Relaxed);
    }
}

impl Runtime {
    #[inline(always)]
    fn observer(&self) -> Option<&'static Observer> {
        self.monitor.observer.filter(|_| Part::Observer.is_linked())
    }

    #[inline(always)]
    fn asking_observer(&self) -> Option<&'static Observer> {
        self.observer()
            .filter(|observer| observer.is_asking.load(Ordering::Relaxed))
    }

    #[inline(always)]
    pub(crate) fn has_request(&self) -> bool {
        self.asking_observer().is_some()
    }

    /// Answers the observer, if it has asked. `call` is that of the primitive about to run.
    #[inline(always)]
    pub(super) fn serve_request(&mut self, call: Arguments) {
        if let Some(observer) = self.asking_observer() {
            (observer.answer)(self, observer, call);
        }
    }

    /// Gives the observer, if any, figures to show while the program cannot answer. A primitive
    /// calls this before it sleeps.
    #[inline(always)]
    pub fn tell_observer(&self) {
        if let Some(observer) = self.observer() {
            (observer.tell_in_passing)(self, observer);
        }
    }
}
