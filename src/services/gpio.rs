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

pub fn gpio_mode(mode: Mode) -> riot_sys::gpio_mode_t {
    match mode {
        Mode::Floating => riot_sys::gpio_mode_t_GPIO_IN,
        Mode::PullUp => riot_sys::gpio_mode_t_GPIO_IN_PU,
        Mode::PullDown => riot_sys::gpio_mode_t_GPIO_IN_PD,
        Mode::PushPull => riot_sys::gpio_mode_t_GPIO_OUT,
        Mode::OpenDrain => riot_sys::gpio_mode_t_GPIO_OD,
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
        // SAFETY: the pin exists.
        let init = |mode| supported(unsafe { riot_sys::gpio_init(gpio(pin), gpio_mode(mode)) });
        if !mode.is_output() {
            return init(mode);
        }
        // Some ports take a level only once they are powered, and some drivers clear it again.
        init(Mode::Floating)?;
        self.set_level(pin, level);
        init(mode)?;
        self.set_level(pin, level);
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
