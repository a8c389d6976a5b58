//! The command `ocaml` of RIOT's shell, which runs on another thread than the program.
//!
//! Only the program's own thread may collect. So the command leaves a request, and waits for it.

use crate::system::print;
use cty::{c_char, c_int};

#[unsafe(no_mangle)]
extern "C" fn ocaml_vm_shell_command(count: c_int, _: *mut *mut c_char) -> c_int {
    if count != 1 {
        print(b"usage: ocaml\n");
        return 1;
    }
    report()
}

#[cfg(not(feature = "monitor"))]
fn report() -> c_int {
    print(b"error: this firmware was built with OCAML_BACKTRACE = none\n");
    1
}

#[cfg(feature = "monitor")]
fn report() -> c_int {
    use crate::monitor::{print_report, request_report};
    use riot_wrappers::ztimer::{Clock, Ticks};

    const PATIENCE_US: u32 = 2_000_000;
    const POLL_US: u32 = 10_000;

    request_report();
    let mut waited = 0;
    while !print_report(waited >= PATIENCE_US) {
        Clock::usec().sleep(Ticks(POLL_US));
        waited += POLL_US;
    }
    0
}
