//! Pins and their interrupts. The wrappers' typed pins cannot be rebuilt from a number without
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

fn gpio_mode(mode: Mode) -> riot_sys::gpio_mode_t {
    match mode {
        Mode::Floating => riot_sys::gpio_mode_t_GPIO_IN,
        Mode::PullUp => riot_sys::gpio_mode_t_GPIO_IN_PU,
        Mode::PullDown => riot_sys::gpio_mode_t_GPIO_IN_PD,
        Mode::PushPull => riot_sys::gpio_mode_t_GPIO_OUT,
        Mode::OpenDrain => riot_sys::gpio_mode_t_GPIO_OD,
    }
}

fn supported(status: c_int) -> Opened {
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

#[cfg(feature = "edge")]
mod edge {
    use super::*;
    use core::ptr;
    use cty::c_void;
    use ocaml_riot_bindings::edge::{Edge, Edges};
    use ocaml_riot_bindings::event::Source;

    /// Posts the level that `level` finds for the pin whose port and number the argument holds.
    fn post(argument: *mut c_void, level: impl FnOnce(Pin) -> bool) {
        if let Some(pin) = Pin::new(argument.addr() as u32 >> 8, argument.addr() as u32 & 0xff) {
            crate::events::post(Source::pin(pin), level(pin).into());
        }
    }

    /// One kind of edge tells the level, even if a short pulse is over by now.
    extern "C" fn on_edge_to<const LEVEL: bool>(argument: *mut c_void) {
        post(argument, |_| LEVEL);
    }

    extern "C" fn on_any_edge(argument: *mut c_void) {
        // SAFETY: the pin exists.
        post(argument, |pin| unsafe { riot_sys::gpio_read(gpio(pin)) });
    }

    impl Edges for Riot {
        fn interrupt_line(&mut self, pin: Pin) -> Result<u32, Refusal> {
            // SAFETY: the pin exists.
            match unsafe { glue::ocaml_vm_interrupt_line(pin.port(), pin.number()) } {
                glue::NO_LINE_LEFT => Err(Refusal::Taken),
                line => line.try_into().map_err(|_| Refusal::Unsupported),
            }
        }

        fn arm(&mut self, pin: Pin, mode: Mode, edge: Edge) -> Opened {
            let (flank, callback): (_, unsafe extern "C" fn(_)) = match edge {
                Edge::Rising => (riot_sys::gpio_flank_t_GPIO_RISING, on_edge_to::<true>),
                Edge::Falling => (riot_sys::gpio_flank_t_GPIO_FALLING, on_edge_to::<false>),
                Edge::Both => (riot_sys::gpio_flank_t_GPIO_BOTH, on_any_edge),
            };
            let argument = ptr::without_provenance_mut((pin.port() << 8 | pin.number()) as usize);
            // SAFETY: the pin exists, and has an interrupt line to itself.
            supported(unsafe {
                riot_sys::gpio_init_int(gpio(pin), gpio_mode(mode), flank, Some(callback), argument)
            })
        }

        fn disarm(&mut self, pin: Pin) {
            // SAFETY: the pin is armed.
            unsafe { riot_sys::gpio_irq_disable(gpio(pin)) }
        }
    }
}
