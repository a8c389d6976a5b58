//! The receivers, and switching the board off.

use ocaml_riot_bindings::gpio::{Gpio, Pin};
use ocaml_riot_bindings::power::{Power, wake::Wake};
use ocaml_riot_bindings::restart::reset::Reason;

use crate::world::{Halt, World};

impl World<'_> {
    /// Leaves nothing running but the pins.
    fn shut_down(&mut self) {
        self.restart_if_on_trial(0);
        self.files.iter_mut().for_each(crate::Folder::close_all);
        self.await_quiet_link();
        self.chip.network = Default::default();
        self.stop_watchdog();
        self.chip.deadlines.clear();
        self.log(format_args!("the program switches the board off"));
    }
}

impl Power for &mut World<'_> {
    fn switch_radio(&mut self, is_on: bool) {
        self.link.set_radio(is_on);
    }

    fn switch_console_input(&mut self, is_on: bool) {
        self.chip.is_deaf = !is_on;
    }

    fn switch_off(&mut self) -> ! {
        self.shut_down();
        Halt::End.now()
    }
}

impl Wake for &mut World<'_> {
    fn switch_off_until(&mut self, pin: Pin, level: bool) -> ! {
        self.shut_down();
        self.chip.sensed = Some(pin);
        while self.level(pin) != level {
            self.idle(None);
        }
        self.reset(Reason::Wake, format_args!("a pin wakes the board"))
    }
}
