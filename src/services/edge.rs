//! Pin interrupts.

use super::gpio::{gpio, gpio_mode, supported};
use crate::{Riot, glue};
use core::ptr;
use cty::c_void;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::edge::{Edge, Edges, event_value};
use ocaml_riot_bindings::event::Source;
use ocaml_riot_bindings::gpio::{Mode, Pin};

/// Posts the level that `level` finds for the pin whose port and number the argument holds.
fn post(argument: *mut c_void, level: impl FnOnce(Pin) -> bool) {
    // Only a program that reads this clock can ask for an edge's time.
    #[cfg(all(service = "micros_clock", not(feature = "gba")))]
    // SAFETY: RIOT sets the clock up before `main`, and ztimer64 keeps it counting.
    let us = unsafe { riot_sys::inline::ztimer_now(riot_sys::ZTIMER_USEC.cast()) };
    #[cfg(not(all(service = "micros_clock", not(feature = "gba"))))]
    let us = 0;
    if let Some(pin) = Pin::new(argument.addr() as u32 >> 8, argument.addr() as u32 & 0xff) {
        crate::events::post(Source::pin(pin), event_value(level(pin), us));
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
            glue::ocaml_vm_pin_arm(gpio(pin), gpio_mode(mode), flank, Some(callback), argument)
        })
    }

    fn disarm(&mut self, pin: Pin) {
        // SAFETY: the pin is armed.
        unsafe { glue::ocaml_vm_pin_disarm(gpio(pin)) }
    }
}

/// Leaves no interrupt armed.
pub fn release() {
    ocaml_riot_bindings::edge::release_all(&mut crate::Riot);
}
