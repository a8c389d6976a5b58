//! The watchdog.

use crate::shared::Flag;
use ocaml_riot_bindings::board::watchdog::Watchdog;
use ocaml_riot_bindings::claims::{Opened, Refusal};

static RUNS: Flag = Flag::new(false);

impl Watchdog for crate::Riot {
    fn watchdog_runs(&mut self) -> bool {
        RUNS.get()
    }

    fn start_watchdog(&mut self, timeout_ms: u32) -> Opened {
        match crate::glue::ocaml_vm_watchdog_start(timeout_ms).unsigned_abs() {
            0 => RUNS.set(true),
            riot_sys::EBUSY => return Err(Refusal::Taken),
            _ => return Err(Refusal::Unsupported),
        }
        Ok(())
    }

    fn kick_watchdog(&mut self) {
        // SAFETY: the watchdog runs.
        unsafe { riot_sys::wdt_kick() }
    }
}

/// A transfer over the link holds up the program, or may be meant to mend it.
#[cfg(service = "link")]
pub fn kick_if_running() {
    if RUNS.get() {
        crate::Riot.kick_watchdog();
    }
}
