//! Pulse-width modulators.

use crate::glue;
use ocaml_riot_bindings::pwm::Pwm;

fn pwm(device: u32) -> riot_sys::pwm_t {
    // SAFETY: the macro only computes.
    unsafe { riot_sys::macro_PWM_DEV(device) }
}

impl Pwm for crate::Riot {
    fn pwm_count(&mut self) -> u32 {
        glue::ocaml_vm_pwm_count()
    }

    fn start_pwm(&mut self, device: u32, hz: u32, steps: u16) -> u32 {
        if hz * u32::from(steps) > glue::ocaml_vm_pwm_clock(device) {
            return 0;
        }
        // SAFETY: the device exists, and its clock is fast enough.
        unsafe { riot_sys::pwm_init(pwm(device), riot_sys::pwm_mode_t_PWM_LEFT, hz, steps) }
    }

    fn stop_pwm(&mut self, device: u32) {
        // SAFETY: the device exists.
        unsafe { riot_sys::pwm_poweroff(pwm(device)) }
    }

    fn pwm_channels(&mut self, device: u32) -> u32 {
        // SAFETY: the device exists.
        unsafe { riot_sys::pwm_channels(pwm(device)) }.into()
    }

    fn set_pwm(&mut self, device: u32, channel: u8, high_steps: u16) {
        // SAFETY: the device and the channel exist.
        unsafe { riot_sys::pwm_set(pwm(device), channel, high_steps) }
    }
}

/// Stops every modulator.
pub fn release() {
    ocaml_riot_bindings::pwm::release_all(&mut crate::Riot);
}
