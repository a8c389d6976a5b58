//! Resets, and what the board remembers through them.

use std::fmt;

use ocaml_riot_bindings::board::reboot::Reboot;
use ocaml_riot_bindings::restart::crash::{Crashes, Report, UNCAUGHT};
use ocaml_riot_bindings::restart::reset::{Reason, Resets};

use crate::world::{Halt, World};

impl World<'_> {
    /// Resets the board at once.
    pub fn reset(&mut self, reason: Reason, why: fmt::Arguments<'_>) -> ! {
        self.log(why);
        self.reset_reason = reason;
        Halt::Reset.now()
    }

    /// Resets it in good order.
    fn restart(&mut self, reason: Reason, why: fmt::Arguments<'_>) -> ! {
        self.files.iter_mut().for_each(crate::Folder::close_all);
        self.await_quiet_link();
        self.reset(reason, why)
    }

    /// A program that ends or switches the board off on trial has failed it.
    pub fn restart_if_on_trial(&mut self, status: i32) {
        if self.is_on_trial() {
            let reason = match status {
                UNCAUGHT => Reason::Crash,
                _ => Reason::TrialExpired,
            };
            self.restart(reason, format_args!("the program has ended on trial"));
        }
    }

    /// The program has ended. This returns if the run ends with it.
    pub fn end_program(&mut self, status: i32) {
        self.state::<Report>().end(status);
        self.restart_if_on_trial(status);
        while self.serial.is_some() {
            self.files.iter_mut().for_each(crate::Folder::close_all);
            self.idle(None);
        }
    }
}

impl Reboot for &mut World<'_> {
    fn reboot(&mut self) -> ! {
        self.restart(Reason::Reboot, format_args!("the program resets the board"))
    }
}

impl Resets for &mut World<'_> {
    fn reset_reason(&mut self) -> Reason {
        self.reset_reason
    }
}

impl Crashes for &mut World<'_> {
    fn report(&mut self) -> &mut Report {
        self.state()
    }
}
