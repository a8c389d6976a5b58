//! The monitor of a VM without the feature `monitor`: no state, and hooks that do nothing.

use crate::collector::Collection;
use crate::interpreter::Registers;
use crate::{Arguments, Runtime};

#[derive(Default)]
pub(crate) struct Monitor {}

/// The compiler asks for the feature when a program reaches one of these.
pub mod primitives {
    use crate::System;

    crate::primitives! { for System; }
}

pub use primitives as printexc;

impl Runtime {
    #[inline(always)]
    pub(crate) fn stand_at(&mut self, _: Registers) {}

    #[inline(always)]
    pub(crate) fn move_on(&mut self) {}

    #[inline(always)]
    pub(crate) fn note_primitive(&mut self, _: Registers, _: Arguments) {}

    #[inline(always)]
    pub(crate) fn has_request(&self) -> bool {
        false
    }

    #[inline(always)]
    pub fn tell_observer(&self) {}

    #[inline(always)]
    pub(crate) fn record(&mut self, _exception: u32, _key: u16) {}

    #[inline(always)]
    pub(crate) fn note_pause(&mut self) {}

    #[inline(always)]
    pub(crate) fn note_collection(&mut self, _full: bool) {}

    #[cfg(feature = "short-pauses")]
    #[inline(always)]
    pub(crate) fn note_promotion(&mut self, _bytes: u32) {}

    #[cfg(feature = "short-pauses")]
    #[inline(always)]
    pub(crate) fn follow_exception(&mut self, _moved: impl FnOnce(u32) -> Option<u32>) {}

    pub(crate) fn promoted_bytes(&self) -> u64 {
        0
    }

    pub(crate) fn note_forced_collection(&mut self) {}

    pub(crate) fn forced_collections(&self) -> u32 {
        0
    }
}

impl Collection<'_> {
    #[inline(always)]
    pub(crate) fn note_survivors(&mut self, _survivors: u32) {}
}
