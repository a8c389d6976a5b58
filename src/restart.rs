//! Resetting the board, at once or after a failure.

use crate::{glue, retained::retained};
use ocaml_riot_bindings::restart::{Streak, reset::Reason};

/// Leaves word for the next boot, if that can ask.
pub fn note(_reason: Reason) {
    #[cfg(service = "reset")]
    crate::services::reset::note(_reason);
}

pub fn reboot(reason: Reason) -> ! {
    note(reason);
    loop {
        glue::ocaml_vm_reboot();
    }
}

/// For the module's `main`, once the program has failed.
#[unsafe(no_mangle)]
extern "C" fn ocaml_vm_restart() {
    // SAFETY: only the main thread comes here, and only once.
    let seconds = unsafe { &mut *retained!(Streak, 0) }.fail(glue::ocaml_vm_uptime_ms());
    crate::system::print(b"Restarting after a pause\n");
    glue::ocaml_vm_pause(1000 * seconds);
    reboot(Reason::Crash)
}
