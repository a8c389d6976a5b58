//! Resetting the board.

use crate::Riot;
use ocaml_riot_bindings::board;

impl board::reboot::Reboot for Riot {
    fn reboot(&mut self) -> ! {
        loop {
            // SAFETY: it has no preconditions.
            unsafe { riot_sys::pm_reboot() }
        }
    }
}
