//! Switching the receivers, and the whole chip.

use crate::gpio::{self, Gpio, Pin};
use ocaml_riot_vm::{Service, Stop, Vm};

/// Switching something to the state that it is in does nothing.
pub trait Power {
    fn switch_radio(&mut self, is_on: bool);
    fn switch_console_input(&mut self, is_on: bool);
    /// Closes the files and lets the console send what it holds, as a reboot does.
    fn switch_off(&mut self) -> !;
}

fn radio<B: Power>(vm: &mut Vm<B>, is_on: bool) {
    vm.board.switch_radio(is_on);
}

fn console<B: Power>(vm: &mut Vm<B>, is_on: bool) {
    vm.board.switch_console_input(is_on);
}

fn off<B: Power>(vm: &mut Vm<B>, (): ()) -> Stop {
    vm.board.switch_off()
}

pub const SERVICE: Service = Service::named("power")
    .modules(&["ztimer_msec", "ztimer_ondemand_timer"])
    .features(&["periph_pm"]);

ocaml_riot_vm::primitives! {
    for Power, needs SERVICE;
    radio(Bool) -> Unit, World = "riot_power_radio";
    console(Bool) -> Unit, World = "riot_power_console";
    off(Unit) -> Never, World = "riot_power_off";
}

/// Switching off until a pin has a level.
pub mod wake {
    use super::*;

    pub trait Wake: Gpio {
        /// As [`Power::switch_off`]. The pin is open.
        fn switch_off_until(&mut self, pin: Pin, level: bool) -> !;
    }

    fn off_until<B: Wake>(vm: &mut Vm<B>, pin: i32, level: bool) -> Stop {
        match gpio::held(vm, pin) {
            Ok(pin) => vm.board.switch_off_until(pin, level),
            Err(stop) => stop,
        }
    }

    pub const SERVICE: Service = Service::named("wake").needs(&[&super::SERVICE, &gpio::SERVICE]);

    ocaml_riot_vm::primitives! {
        for Wake, needs SERVICE;
        off_until(Int, Bool) -> Never, World = "riot_power_off_until";
    }
}
