//! Data that the VM's thread shares with interrupts.

use core::cell::UnsafeCell;
use riot_wrappers::interrupt;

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
        interrupt::free(|_| f(unsafe { &mut *self.0.get() }))
    }
}

/// Stands for an atomic `bool`, which the smaller cores lack.
pub type Flag = Shared<bool>;

impl Flag {
    pub fn replace(&self, new: bool) -> bool {
        // SAFETY: the closure only computes.
        unsafe { self.with(|flag| core::mem::replace(flag, new)) }
    }
}
