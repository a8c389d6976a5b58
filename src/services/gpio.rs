//! Pins. The wrappers' typed pins cannot be rebuilt from a number without
//! setting the pin up again, so this calls RIOT directly.

use crate::{Riot, glue};
use cty::c_int;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::gpio::{Button, Gpio, Mode, Pin};

/// RIOT's name for a pin that the chip has.
#[inline(always)]
pub fn gpio(pin: Pin) -> riot_sys::gpio_t {
    // SAFETY: the macro only computes.
    unsafe { riot_sys::macro_GPIO_PIN(pin.port(), pin.number()) as _ }
}

/// The mode of a pin while it drives nothing.
pub fn gpio_mode(mode: Mode) -> riot_sys::gpio_mode_t {
    match mode {
        Mode::PullUp => riot_sys::gpio_mode_t_GPIO_IN_PU,
        Mode::PullDown => riot_sys::gpio_mode_t_GPIO_IN_PD,
        Mode::Floating | Mode::PushPull | Mode::OpenDrain => riot_sys::gpio_mode_t_GPIO_IN,
    }
}

pub fn supported(status: c_int) -> Opened {
    if status < 0 {
        Err(Refusal::Unsupported)
    } else {
        Ok(())
    }
}

impl Gpio for Riot {
    fn has_pin(&mut self, pin: Pin) -> bool {
        pin.number() < glue::ocaml_vm_pin_count(pin.port())
    }

    fn configure(&mut self, pin: Pin, mode: Mode, level: bool) -> Opened {
        let drives = mode == Mode::PushPull || mode == Mode::OpenDrain && !level;
        // SAFETY: the pin exists.
        supported(unsafe {
            match drives {
                true => glue::ocaml_vm_pin_output(gpio(pin), level),
                false => riot_sys::gpio_init(gpio(pin), gpio_mode(mode)),
            }
        })?;
        if mode == Mode::OpenDrain && level {
            // The mock pins of `native` read as they were written. A real input ignores this.
            self.set_level(pin, true);
        }
        Ok(())
    }

    fn level(&mut self, pin: Pin) -> bool {
        // SAFETY: the pin exists.
        unsafe { riot_sys::gpio_read(gpio(pin)) }
    }

    #[inline(always)]
    fn set_level(&mut self, pin: Pin, level: bool) {
        // SAFETY: the pin exists.
        unsafe { riot_sys::gpio_write(gpio(pin), level) }
    }

    #[inline(always)]
    fn toggle_level(&mut self, pin: Pin) {
        // SAFETY: the pin exists.
        unsafe { riot_sys::gpio_toggle(gpio(pin)) }
    }

    fn button(&mut self, number: u32) -> Option<Button> {
        let mut button = glue::Button::default();
        glue::ocaml_vm_button(number, &mut button).then_some(())?;
        Some(Button {
            pin: Pin::new(button.port.into(), button.number.into())?,
            mode: match (button.pull_up, button.pull_down) {
                (true, _) => Mode::PullUp,
                (_, true) => Mode::PullDown,
                _ => Mode::Floating,
            },
            high_when_pressed: button.high_when_pressed,
        })
    }
}
