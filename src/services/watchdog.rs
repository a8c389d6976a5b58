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
        #[cfg(not(service = "update"))]
        use riot_sys::wdt_kick as kick;
        // SAFETY: the watchdog runs.
        unsafe { kick() }
    }
}

// `pkg/ocaml_vm/kept_watchdog.c` defines and documents these.
#[cfg(service = "update")]
unsafe extern "C" {
    #[link_name = "ocaml_vm_watchdog_adopt"]
    pub safe fn adopt();
    #[link_name = "ocaml_vm_watchdog_kick"]
    fn kick();
}

/// That file's imitation calls this just before it resets the board.
#[cfg(service = "update")]
#[unsafe(no_mangle)]
extern "C" fn ocaml_vm_note_watchdog() {
    crate::restart::note(ocaml_riot_bindings::restart::reset::Reason::Watchdog);
}

/// For while the program cannot: during a transfer over the link, or TCP's last deliveries.
#[cfg(any(service = "link", service = "tcp"))]
pub fn kick_if_running() {
    if RUNS.get() {
        crate::Riot.kick_watchdog();
    }
}
