//! What RIOT tells only through macros. The C files in `pkg/ocaml_vm` define and document these.

#![allow(dead_code, reason = "each service uses a few")]

use cty::{c_int, c_uint};
use ocaml_riot_bindings::{prescaler::Prescaler, pwm::Counter, uart::Rates};
#[cfg(service = "gpio")]
use {
    cty::c_void,
    riot_sys::{gpio_cb_t, gpio_flank_t, gpio_mode_t, gpio_t},
};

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

// The unsafe ones need a pin or a device that exists.
unsafe extern "C" {
    // leds.c
    pub safe fn ocaml_vm_led_count() -> c_uint;
    pub safe fn ocaml_vm_led_set(led: c_uint, lit: bool);
    pub safe fn ocaml_vm_led_toggle(led: c_uint);

    // pins.c
    pub safe fn ocaml_vm_pin_count(port: c_uint) -> c_uint;
    pub safe fn ocaml_vm_button(number: c_uint, button: &mut Button) -> bool;
    pub fn ocaml_vm_interrupt_line(port: c_uint, number: c_uint) -> c_int;
    #[cfg(service = "gpio")]
    pub fn ocaml_vm_pin_output(pin: gpio_t, level: bool) -> c_int;
    #[cfg(service = "gpio")]
    pub fn ocaml_vm_pin_arm(
        pin: gpio_t,
        mode: gpio_mode_t,
        flank: gpio_flank_t,
        callback: gpio_cb_t,
        argument: *mut c_void,
    ) -> c_int;
    #[cfg(service = "gpio")]
    pub fn ocaml_vm_pin_disarm(pin: gpio_t);

    // i2c.c
    pub safe fn ocaml_vm_i2c_count() -> c_uint;
    pub fn ocaml_vm_i2c_is_spi(i2c: c_uint, spi: c_uint) -> bool;
    pub fn ocaml_vm_i2c_transfer(
        bus: c_uint,
        address: u8,
        bytes: *const u8,
        length: usize,
        room: *mut u8,
        wanted: usize,
    ) -> c_int;

    // spi.c
    pub safe fn ocaml_vm_spi_count() -> c_uint;
    pub fn ocaml_vm_spi_prescaler(bus: c_uint) -> Prescaler;
    #[cfg(service = "gpio")]
    pub fn ocaml_vm_spi_acquire(bus: c_uint, chip_select: gpio_t, mode: c_uint, hz: u32);

    // uart.c
    pub safe fn ocaml_vm_uart_count() -> c_uint;
    pub safe fn ocaml_vm_uart_is_stdio(port: c_uint) -> bool;
    pub fn ocaml_vm_uart_rates(port: c_uint) -> Rates;
    pub fn ocaml_vm_uart_set_frame(port: c_uint, parity: c_uint, two_stop_bits: bool) -> bool;
    pub fn ocaml_vm_uart_stop(port: c_uint);

    // pwm.c
    pub safe fn ocaml_vm_pwm_count() -> c_uint;
    pub fn ocaml_vm_pwm_counter(device: c_uint) -> Counter;
    pub fn ocaml_vm_pwm_start(device: c_uint, hz: u32, resolution: u16) -> u32;
    pub fn ocaml_vm_pwm_stop(device: c_uint);

    // reboot.c
    pub safe fn ocaml_vm_pause(ms: u32);
    pub safe fn ocaml_vm_uptime_ms() -> u32;
    pub safe fn ocaml_vm_reboot();

    // reset.c
    pub safe fn ocaml_vm_reset_cause() -> u32;

    // native.c
    pub safe fn ocaml_vm_retained() -> *mut u8;

    // board.c
    pub safe fn ocaml_vm_hold_microseconds(hold: bool);
    pub safe fn ocaml_vm_hold_clocks(hold: bool, microseconds: bool);
    pub safe fn ocaml_vm_adc_count() -> c_uint;
    pub fn ocaml_vm_adc_sample(line: c_uint, bits: c_uint) -> i32;
    pub safe fn ocaml_vm_watchdog_start(timeout_ms: u32) -> c_int;
    pub safe fn ocaml_vm_cpuid_length() -> c_uint;
}
