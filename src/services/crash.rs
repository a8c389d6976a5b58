//! The report of an uncaught exception, kept through a reset.

use crate::retained::retained;
use ocaml_riot_bindings::restart::crash::{Crashes, Report};

impl Crashes for crate::Riot {
    #[inline(never)]
    fn report(&mut self) -> &mut Report {
        // SAFETY: only the VM's thread comes here, and the result borrows its board.
        unsafe { &mut *retained!(Report, 16) }
    }
}
