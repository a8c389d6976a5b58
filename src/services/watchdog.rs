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
        if !crate::glue::ocaml_vm_watchdog_accepts(timeout_ms) {
            return Err(Refusal::Unsupported);
        }
        // SAFETY: the time-out is within the chip's limits, and it is set before the start.
        unsafe {
            riot_sys::wdt_setup_reboot(0, timeout_ms);
            riot_sys::wdt_start();
        }
        RUNS.set(true);
        Ok(())
    }

    fn kick_watchdog(&mut self) {
        // SAFETY: the watchdog runs.
        unsafe { riot_sys::wdt_kick() }
    }
}
