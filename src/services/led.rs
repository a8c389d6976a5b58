//! The board's LEDs.

use crate::{Riot, glue};
use ocaml_riot_bindings::led;

impl led::Leds for Riot {
    fn led_count(&mut self) -> u32 {
        glue::ocaml_vm_led_count()
    }

    fn set_led(&mut self, led: u32, lit: bool) {
        glue::ocaml_vm_led_set(led, lit);
    }

    fn toggle_led(&mut self, led: u32) {
        glue::ocaml_vm_led_toggle(led);
    }
}
