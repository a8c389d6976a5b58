//! What RIOT tells only through macros. The C files in `pkg/ocaml_vm` define and document these.

#![allow(dead_code, reason = "each service uses a few")]

use cty::{c_int, c_uint};

#[repr(C)]
#[derive(Default)]
pub struct Button {
    pub port: u8,
    pub number: u8,
    pub pull_up: bool,
    pub pull_down: bool,
    pub high_when_pressed: bool,
}

pub const NO_LINE_LEFT: c_int = -1;

// The unsafe ones need a pin and a bus that exist.
unsafe extern "C" {
    // leds.c
    pub safe fn ocaml_vm_led_count() -> c_uint;
    pub safe fn ocaml_vm_led_set(led: c_uint, lit: bool);
    pub safe fn ocaml_vm_led_toggle(led: c_uint);

    // pins.c
    pub safe fn ocaml_vm_pin_count(port: c_uint) -> c_uint;
    pub safe fn ocaml_vm_button(number: c_uint, button: &mut Button) -> bool;
    pub fn ocaml_vm_interrupt_line(port: c_uint, number: c_uint) -> c_int;

    // board.c
    pub safe fn ocaml_vm_hold_clocks(hold: bool);
    pub safe fn ocaml_vm_i2c_count() -> c_uint;
    pub safe fn ocaml_vm_spi_count() -> c_uint;
    pub fn ocaml_vm_spi_acquire(
        bus: c_uint,
        port: c_uint,
        number: c_uint,
        mode: c_uint,
        speed: c_uint,
    );
    pub safe fn ocaml_vm_uart_count() -> c_uint;
    pub safe fn ocaml_vm_uart_is_stdio(port: c_uint) -> bool;
    pub safe fn ocaml_vm_adc_count() -> c_uint;
    pub safe fn ocaml_vm_pwm_count() -> c_uint;
    pub safe fn ocaml_vm_pwm_clock(device: c_uint) -> u32;
    pub safe fn ocaml_vm_watchdog_accepts(timeout_ms: u32) -> bool;
    pub safe fn ocaml_vm_cpuid_length() -> c_uint;
}
