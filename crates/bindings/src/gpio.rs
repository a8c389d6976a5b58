//! Digital pins, and how the board's buttons are wired to them.

use crate::claims::{self, Devices, Kind, Opened, Refusal, status};
use ocaml_riot_vm::{Result, Service, Vm};

/// A port from 0 to 15 and a number from 0 to 31. A chip's own name for a pin can be too wide for an OCaml int.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pin(pub(crate) u32);

impl Pin {
    pub const fn new(port: u32, number: u32) -> Option<Self> {
        if port < 16 && number < 32 {
            Some(Self(32 * port + number))
        } else {
            None
        }
    }

    pub const fn port(self) -> u32 {
        self.0 / 32
    }

    pub const fn number(self) -> u32 {
        self.0 % 32
    }
}

/// In the order of OCaml's `mode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Floating,
    PullUp,
    PullDown,
    PushPull,
    OpenDrain,
}

impl Mode {
    pub(crate) fn from_ocaml(mode: i32) -> Self {
        [
            Self::PullUp,
            Self::PullDown,
            Self::PushPull,
            Self::OpenDrain,
        ]
        .into_iter()
        .find(|&known| known as i32 == mode)
        .unwrap_or(Self::Floating)
    }

    pub fn is_output(self) -> bool {
        matches!(self, Self::PushPull | Self::OpenDrain)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Button {
    pub pin: Pin,
    pub mode: Mode,
    pub high_when_pressed: bool,
}

pub trait Gpio: Devices {
    fn has_pin(&mut self, pin: Pin) -> bool;
    /// An output takes `level` without first showing the other one. This alone changes the level
    /// of an open drain, which most drivers lack: it is an input while high, and an output while low.
    fn configure(&mut self, pin: Pin, mode: Mode, level: bool) -> Opened;
    fn level(&mut self, pin: Pin) -> bool;
    fn set_level(&mut self, pin: Pin, level: bool);
    fn toggle_level(&mut self, pin: Pin);
    fn button(&mut self, number: u32) -> Option<Button>;
}

/// Claims a pin that the chip has, if `start` accepts it.
pub(crate) fn claim<B: Gpio>(
    board: &mut B,
    pin: i32,
    start: impl FnOnce(&mut B, Pin) -> Opened,
) -> Opened {
    claims::open(board, Kind::PIN, pin, |board, pin| {
        if !board.has_pin(Pin(pin)) {
            return Err(Refusal::Missing);
        }
        start(board, Pin(pin))
    })
}

#[inline(always)]
pub(crate) fn held<B: Gpio>(vm: &mut Vm<B>, pin: i32) -> Result<Pin> {
    claims::held(vm, Kind::PIN, pin).map(Pin)
}

fn open<B: Gpio>(vm: &mut Vm<B>, pin: i32, mode: i32, level: bool) -> i32 {
    let mode = Mode::from_ocaml(mode);
    status(claim(&mut vm.board, pin, |board, pin| {
        board.configure(pin, mode, level)
    }))
}

fn close<B: Gpio>(vm: &mut Vm<B>, pin: i32) {
    claims::close(&mut vm.board, Kind::PIN, pin, |board, pin| {
        // Every pin can float.
        _ = board.configure(Pin(pin), Mode::Floating, false);
    });
}

fn read<B: Gpio>(vm: &mut Vm<B>, pin: i32) -> Result<bool> {
    held(vm, pin).map(|pin| vm.board.level(pin))
}

fn write<B: Gpio>(vm: &mut Vm<B>, pin: i32, level: bool) -> Result<()> {
    held(vm, pin).map(|pin| vm.board.set_level(pin, level))
}

fn write_drain<B: Gpio>(vm: &mut Vm<B>, pin: i32, level: bool) -> Result<()> {
    // Opening the pin has shown that it has the mode.
    held(vm, pin).map(|pin| _ = vm.board.configure(pin, Mode::OpenDrain, level))
}

fn toggle<B: Gpio>(vm: &mut Vm<B>, pin: i32) -> Result<()> {
    held(vm, pin).map(|pin| vm.board.toggle_level(pin))
}

fn button<B: Gpio>(vm: &mut Vm<B>, number: i32) -> i32 {
    vm.board.button(number as u32).map_or(-1, |button| {
        (button.pin.0 as i32) << 3 | (button.mode as i32) << 1 | i32::from(button.high_when_pressed)
    })
}

pub const SERVICE: Service = Service::named("gpio")
    .features(&["periph_gpio"])
    .needs(&[&claims::SERVICE]);

ocaml_riot_vm::primitives! {
    for Gpio, needs SERVICE;
    open(Int, Int, Bool) -> Int, World = "riot_gpio_open";
    close(Int) -> Unit, World = "riot_gpio_close";
    read(Int) -> Bool, World = "riot_gpio_read";
    write(Int, Bool) -> Unit, World = "riot_gpio_write";
    write_drain(Int, Bool) -> Unit, World = "riot_gpio_write_drain";
    toggle(Int) -> Unit, World = "riot_gpio_toggle";
    button(Int) -> Int, World = "riot_gpio_button";
}
