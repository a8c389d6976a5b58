//! `Power.off_until`, through `power.c`.

use ocaml_riot_bindings::{gpio::Pin, power::wake::Wake, restart::reset::Reason};

unsafe extern "C" {
    /// It returns only on a chip that was not really off.
    fn ocaml_vm_switch_off_until(port: u32, number: u32, level: bool);
}

impl Wake for crate::Riot {
    fn switch_off_until(&mut self, pin: Pin, level: bool) -> ! {
        super::power::wind_down();
        // SAFETY: the pin exists.
        unsafe { ocaml_vm_switch_off_until(pin.port(), pin.number(), level) };
        crate::restart::reboot(Reason::Wake)
    }
}
