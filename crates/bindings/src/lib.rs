//! The externals of the `Riot` library, written against small board traits that RIOT and the
//! simulator both implement.
//!
//! Every argument is checked, here or by the library, so a board is only ever asked about a device that it has
//! and that is open. Each module has a trait of its own, and a firmware implements only those
//! that its program reaches. An external is named `riot_FAMILY_*`, and the family tells the
//! build which RIOT modules to select.

#![no_std]

pub mod adc;
pub mod board;
pub mod claims;
pub mod console;
pub mod edge;
pub mod event;
pub mod foreign;
pub mod gpio;
pub mod hooks;
pub mod i2c;
pub mod led;
pub mod network;
pub mod path;
pub mod pwm;
pub mod saul;
mod slice;
pub mod spi;
pub mod time;
pub mod uart;

use board::{cpu_id, name, reboot, rng, watchdog};
use network::{coap, coap::dtls, ipv6, net, udp};
use time::{clock, micros, timer};

/// Declares [`Board`] as the sum of the families' traits, and joins their tables.
macro_rules! all {
    ($($family:ident::$trait:ident),* $(,)?) => {
        /// A board that has everything.
        pub trait Board: $($family::$trait +)* {}
        impl<B: $($family::$trait +)*> Board for B {}
        ocaml_riot_vm::families! { for Board; $($family),* }
    };
}

all! {
    adc::Adc, clock::Clock, console::Console, cpu_id::CpuId, edge::Edges, event::Events,
    gpio::Gpio, i2c::I2cBuses, led::Leds, micros::Micros, name::Named, pwm::Pwm, reboot::Reboot,
    rng::Rng, saul::Saul, spi::SpiBuses, timer::Timer, uart::Uarts, watchdog::Watchdog,
    coap::Coap, dtls::Dtls, ipv6::System, net::Net, udp::Udp, hooks::System,
}

/// The family of one of this crate's externals: `i2c` for `riot_i2c_read`.
pub fn family(external: &str) -> Option<&str> {
    Some(external.strip_prefix("riot_")?.split_once('_')?.0)
}
