//! Pulse-width modulators.

use crate::glue;
use ocaml_riot_bindings::pwm::{Counter, Period, Periods, Pwm};

fn pwm(device: u32) -> riot_sys::pwm_t {
    // SAFETY: the macro only computes.
    unsafe { riot_sys::macro_PWM_DEV(device) }
}

impl Pwm for crate::Riot {
    fn pwm_count(&mut self) -> u32 {
        glue::ocaml_vm_pwm_count()
    }

    fn pwm_counter(&mut self, device: u32) -> Counter {
        // SAFETY: the device exists.
        unsafe { glue::ocaml_vm_pwm_counter(device) }
    }

    fn pwm_periods(&mut self) -> &mut Periods {
        static mut PERIODS: Periods = [Period::NONE; _];
        let periods = &raw mut PERIODS;
        // SAFETY: only the VM's thread has a `Riot`, one at a time, and the result borrows it.
        unsafe { &mut *periods }
    }

    fn start_pwm(&mut self, device: u32, hz: u32, resolution: u16) -> u32 {
        // SAFETY: the device exists, and its clock is fast enough.
        unsafe { glue::ocaml_vm_pwm_start(device, hz, resolution) }
    }

    fn stop_pwm(&mut self, device: u32) {
        // SAFETY: the device runs.
        unsafe { glue::ocaml_vm_pwm_stop(device) }
    }

    fn pwm_channels(&mut self, device: u32) -> u32 {
        // SAFETY: the device exists.
        unsafe { riot_sys::pwm_channels(pwm(device)) }.into()
    }

    fn set_pwm(&mut self, device: u32, channel: u8, high_ticks: u16) {
        // SAFETY: the device and the channel exist.
        unsafe { riot_sys::pwm_set(pwm(device), channel, high_ticks) }
    }
}

/// Stops every modulator.
pub fn release() {
    ocaml_riot_bindings::pwm::release_all(&mut crate::Riot);
}
