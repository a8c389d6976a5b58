//! The command `ocaml` of RIOT's shell, which runs on another thread than the program.
//!
//! Only the program's own thread may collect. So the command asks, and waits for a copy of the figures.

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
pub use monitored::{OBSERVER, program_ended, report};

#[cfg(feature = "monitor")]
mod monitored {
    use super::{c_int, print};
    use crate::{events, services::monitor::c_stack, shared::Shared};
    use ocaml_riot_vm::monitor::{Observer, Occasion, Report};
    use riot_wrappers::ztimer::{Clock, Ticks};

    const PATIENCE_US: u32 = 2_000_000;
    const POLL_US: u32 = 10_000;

    static ANSWER: Shared<Option<Report>> = Shared::new(None);
    /// The last figures that came unasked. There are some for as long as the program runs.
    static LATEST: Shared<Option<Report>> = Shared::new(None);

    pub static OBSERVER: Observer = Observer::new(|report, occasion| match occasion {
        Occasion::Asked => ANSWER.set(Some(report)),
        Occasion::InPassing => LATEST.set(Some(report)),
    });

    pub fn program_ended() {
        LATEST.set(None);
    }

    pub fn report() -> c_int {
        ANSWER.set(None);
        OBSERVER.ask();
        events::wake();
        let waits = |_: &u32| ANSWER.get().is_none() && LATEST.get().is_some();
        for _ in (0..PATIENCE_US / POLL_US).take_while(waits) {
            Clock::usec().sleep(Ticks(POLL_US));
        }
        if let Some(answer) = ANSWER.get() {
            answer.write(c_stack(), &mut print);
        } else if let Some(latest) = LATEST.get() {
            latest.write(c_stack(), &mut print);
            print(b"The program is asleep or busy and has not collected, so the heap may hold garbage.\n");
        } else {
            print(b"The OCaml program is not running.\n");
        }
        0
    }
}
