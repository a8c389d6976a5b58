//! `Power`, through `power.c`.

use ocaml_riot_bindings::power::Power;

unsafe extern "C" {
    safe fn ocaml_vm_switch_radio(is_on: bool);
    safe fn ocaml_vm_switch_console_input(is_on: bool);
    safe fn ocaml_vm_wind_down();
    safe fn ocaml_vm_switch_off() -> !;
}

/// Leaves no file open, no output waiting and no receiver on.
pub fn wind_down() {
    super::release_all();
    #[cfg(service = "update")]
    super::update::reboot_if_on_trial(0);
    ocaml_vm_wind_down();
    #[cfg(service = "link")]
    super::link::await_quiet();
}

impl Power for crate::Riot {
    fn switch_radio(&mut self, is_on: bool) {
        ocaml_vm_switch_radio(is_on);
    }

    fn switch_console_input(&mut self, is_on: bool) {
        ocaml_vm_switch_console_input(is_on);
    }

    fn switch_off(&mut self) -> ! {
        wind_down();
        ocaml_vm_switch_off()
    }
}
