//! Data that the VM's thread shares with interrupts.

use core::cell::UnsafeCell;
use cty::c_uint;

/// Runs `f`, which does not block, while no interrupt and so no other thread can run.
pub fn without_interrupts<R>(f: impl FnOnce() -> R) -> R {
    // RIOT's assembly for the ARM7 also restores the condition flags, and does not declare that.
    #[cfg_attr(feature = "gba", inline(never))]
    fn restore(state: c_uint) {
        // SAFETY: the state is the one from before `f`.
        unsafe { riot_sys::irq_restore(state) }
    }
    // SAFETY: it has no preconditions.
    let state = unsafe { riot_sys::irq_disable() };
    let result = f();
    restore(state);
    result
}

pub struct Shared<T>(UnsafeCell<T>);

// SAFETY: the content is only reached with interrupts off, and RIOT schedules on one core.
unsafe impl<T: Send> Sync for Shared<T> {}

impl<T> Shared<T> {
    pub const fn new(content: T) -> Self {
        Self(UnsafeCell::new(content))
    }

    /// Lends the content with interrupts off.
    ///
    /// # Safety
    /// `f` neither blocks nor uses this cell again.
    pub unsafe fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: nothing else runs until `f` returns, and `f` makes no second reference.
        without_interrupts(|| f(unsafe { &mut *self.0.get() }))
    }
}

/// These stand for atomics, which the smaller cores lack.
#[allow(dead_code, reason = "each service uses a few")]
impl<T: Copy> Shared<T> {
    pub fn get(&self) -> T {
        // SAFETY: the closure only reads.
        unsafe { self.with(|content| *content) }
    }

    pub fn set(&self, new: T) {
        self.replace(new);
    }

    pub fn replace(&self, new: T) -> T {
        // SAFETY: the closure only computes.
        unsafe { self.with(|content| core::mem::replace(content, new)) }
    }
}

pub type Flag = Shared<bool>;
