//! Pins, buttons and LEDs. A pin's level follows from its setting, and what the script drives or
//! joins it to.

use std::collections::BTreeMap;

use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::edge::{Edge, Edges, event_value};
use ocaml_riot_bindings::event::Source;
use ocaml_riot_bindings::gpio::{Button, Gpio, Mode, Pin};
use ocaml_riot_bindings::led::Leds;

use crate::trace::Signal;
use crate::world::World;

/// Each pulls its pin low when pressed.
pub(crate) const BUTTONS: [Pin; 2] = [Pin::new(1, 0).unwrap(), Pin::new(1, 1).unwrap()];
const INTERRUPT_LINES: usize = 8;

/// How the program has set a pin up.
#[derive(Clone, Copy, Default)]
pub(crate) struct Setting {
    mode: Mode,
    level: bool,
}

/// The pins that exist, and the levels that the outside forces on them.
pub(crate) struct Wires {
    ports: [u32; 16],
    driven: BTreeMap<Pin, bool>,
    /// The far end of each pin's jumper.
    joined: BTreeMap<Pin, Pin>,
}

impl Default for Wires {
    fn default() -> Self {
        let mut ports = [0; 16];
        ports[..2].copy_from_slice(&[32, 16]);
        Self {
            ports,
            driven: BTreeMap::new(),
            joined: BTreeMap::new(),
        }
    }
}

impl Wires {
    pub fn set_port(&mut self, port: usize, pins: u32) {
        self.ports[port] = pins;
    }

    /// Puts a jumper between two pins, and tells whether both were free.
    pub fn join(&mut self, one: Pin, other: Pin) -> bool {
        self.joined.insert(one, other).is_none() && self.joined.insert(other, one).is_none()
    }

    /// The pin, and then the one that it is joined to.
    fn net(&self, pin: Pin) -> impl Iterator<Item = Pin> + use<> {
        [Some(pin), self.joined.get(&pin).copied()]
            .into_iter()
            .flatten()
    }

    pub fn is_held_low(&self, pin: Pin) -> bool {
        self.driven.get(&pin) == Some(&false)
    }

    pub fn has(&self, pin: Pin) -> bool {
        pin.number() < self.ports[pin.port() as usize]
    }
}

impl World<'_> {
    fn setting(&self, pin: Pin) -> Setting {
        self.chip.pins.get(&pin).copied().unwrap_or_default()
    }

    pub fn pin_level(&self, pin: Pin) -> bool {
        let forced = |pin| match self.setting(pin) {
            Setting {
                mode: Mode::PushPull,
                level,
            } => Some(level),
            Setting {
                mode: Mode::OpenDrain,
                level: false,
            } => Some(false),
            _ => self.wires.driven.get(&pin).copied(),
        };
        let has = |mode| {
            self.wires
                .net(pin)
                .any(|pin| self.setting(pin).mode == mode)
        };
        // An open drain is taken to have a pull-up, which is weaker than the chip's pull-down.
        let pulled = || has(Mode::PullUp) || has(Mode::OpenDrain) && !has(Mode::PullDown);
        self.wires.net(pin).find_map(forced).unwrap_or_else(pulled)
    }

    /// Makes a change that may move a pin, and lets its consequences follow.
    fn change(&mut self, pin: Pin, change: impl FnOnce(&mut Self)) {
        let net = self.wires.net(pin);
        let before: Vec<_> = net.map(|pin| (pin, self.pin_level(pin))).collect();
        change(self);
        for (pin, level) in before {
            if self.pin_level(pin) != level {
                self.note_edge(pin, !level);
            }
        }
    }

    fn note_edge(&mut self, pin: Pin, level: bool) {
        let signal = Signal::Pin(pin);
        self.waveform.record(self.now, signal, level);
        if self.setting(pin).mode.is_output() {
            self.log(format_args!(
                "{signal} {}",
                if level { "high" } else { "low" }
            ));
        }
        self.chip.woken |= self.chip.sensed == Some(pin);
        let edge = if level { Edge::Rising } else { Edge::Falling };
        let armed = self.chip.interrupts.get(&pin).copied().flatten();
        if armed.is_some_and(|armed| armed == edge || armed == Edge::Both) {
            self.post(Source::pin(pin), event_value(level, self.clock() as u32));
        }
    }

    fn set(&mut self, pin: Pin, setting: Setting) {
        self.change(pin, |world| _ = world.chip.pins.insert(pin, setting));
    }

    /// Forces a level on a pin from outside, or lets it go.
    pub fn drive(&mut self, pin: Pin, level: Option<bool>) {
        self.change(pin, |world| match level {
            Some(level) => _ = world.wires.driven.insert(pin, level),
            None => _ = world.wires.driven.remove(&pin),
        });
    }

    pub fn light(&mut self, led: u32, lit: bool) {
        if std::mem::replace(&mut self.chip.leds[led as usize], lit) != lit {
            let signal = Signal::Led(led);
            self.waveform.record(self.now, signal, lit);
            self.log(format_args!("{signal} {}", if lit { "on" } else { "off" }));
        }
    }

    pub fn reset_pins(&mut self) {
        for pin in self.chip.pins.clone().into_keys() {
            self.set(pin, Setting::default());
        }
        (0..self.chip.leds.len() as u32).for_each(|led| self.light(led, false));
    }
}

impl Leds for &mut World<'_> {
    fn led_count(&mut self) -> u32 {
        self.chip.leds.len() as u32
    }

    fn set_led(&mut self, led: u32, lit: bool) {
        self.pass(1);
        self.light(led, lit);
    }

    fn toggle_led(&mut self, led: u32) {
        self.set_led(led, !self.chip.leds[led as usize]);
    }
}

impl Gpio for &mut World<'_> {
    fn has_pin(&mut self, pin: Pin) -> bool {
        self.wires.has(pin)
    }

    fn configure(&mut self, pin: Pin, mode: Mode, level: bool) -> Opened {
        self.pass(1);
        self.set(pin, Setting { mode, level });
        Ok(())
    }

    fn level(&mut self, pin: Pin) -> bool {
        self.pass(1);
        self.pin_level(pin)
    }

    fn set_level(&mut self, pin: Pin, level: bool) {
        _ = self.configure(pin, self.setting(pin).mode, level);
    }

    fn toggle_level(&mut self, pin: Pin) {
        self.set_level(pin, !self.setting(pin).level);
    }

    fn button(&mut self, number: u32) -> Option<Button> {
        let pin = *BUTTONS.get(number as usize)?;
        Some(Button {
            pin,
            mode: Mode::PullUp,
            high_when_pressed: false,
        })
    }
}

impl Edges for &mut World<'_> {
    fn interrupt_line(&mut self, pin: Pin) -> Result<u32, Refusal> {
        let interrupts = &self.chip.interrupts;
        if interrupts.len() == INTERRUPT_LINES && !interrupts.contains_key(&pin) {
            return Err(Refusal::Taken);
        }
        Ok(32 * pin.port() + pin.number())
    }

    fn arm(&mut self, pin: Pin, _: Mode, edge: Edge) -> Opened {
        self.chip.interrupts.insert(pin, Some(edge));
        Ok(())
    }

    fn disarm(&mut self, pin: Pin) {
        self.chip.interrupts.insert(pin, None);
    }
}
