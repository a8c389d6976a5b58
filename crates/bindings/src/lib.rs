//! The externals of the `Riot` library, written against small board traits that RIOT and the
//! simulator both implement.
//!
//! Every argument is checked, here or by the library, so a board is only ever asked about a device that it has
//! and that is open. Each module has a trait of its own, and a firmware implements only those
//! that its program reaches. Each table names the [`Service`](ocaml_riot_vm::Service) that tells the
//! build what RIOT must supply.

#![no_std]

pub mod backlog;
pub mod board;
pub mod claims;
pub mod files;
pub mod foreign;
pub mod network;
pub mod prescaler;
pub mod restart;
mod slice;
pub mod standard_input;
pub mod time;

use board::{cpu_id, name, reboot, rng, watchdog};
use network::{coap, coap::dtls, dns, ip, ipv6, net, rpl, tcp, udp};
use power::wake;
use restart::{crash, reset};
use time::{clock, micros, timer};

/// Takes each binding's module and trait. It declares the modules that are `files` of this folder,
/// declares [`Board`] as the sum of the traits, and joins the tables.
macro_rules! bindings {
    (files { $($file:ident::$file_trait:ident,)* } nested { $($nested:ident::$nested_trait:ident,)* }) => {
        $(pub mod $file;)*

        /// A board that has everything.
        pub trait Board: $($file::$file_trait +)* $($nested::$nested_trait +)* {}
        impl<B: $($file::$file_trait +)* $($nested::$nested_trait +)*> Board for B {}
        ocaml_riot_vm::families! { for Board; $($file,)* $($nested,)* }
    };
}

bindings! {
    files {
        adc::Adc,
        alarm::Alarm,
        console::Console,
        crypto::System,
        edge::Edges,
        event::Events,
        gpio::Gpio,
        hooks::System,
        i2c::I2cBuses,
        led::Leds,
        line_ends::System,
        message::Messages,
        power::Power,
        pwm::Pwm,
        rtc::Rtc,
        saul::Saul,
        spi::SpiBuses,
        tls::Tls,
        uart::Uarts,
        update::Updates,
        wall::Wall,
    }
    nested {
        cpu_id::CpuId, name::Named, reboot::Reboot, rng::Rng, watchdog::Watchdog,
        coap::Coap, dtls::Dtls, ipv6::System, net::Net, udp::Udp,
        dns::Dns, ip::Ip, rpl::Rpl, tcp::Tcp,
        crash::Crashes, reset::Resets, wake::Wake,
        clock::Clock, micros::Micros, timer::Timer,
    }
}
