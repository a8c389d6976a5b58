//! The sessions of TLS. Their keys protect real traffic, so they are not of the board's
//! repeatable random numbers.

use ocaml_riot_bindings::tls::{Sessions, Tls};
use ocaml_riot_tls::Session;

use crate::world::World;

impl Tls for &mut World<'_> {
    type Session = Session;

    fn sessions(&mut self) -> &mut Sessions<Session> {
        &mut self.chip.tls
    }

    fn fill_secret(bytes: &mut [u8]) {
        getrandom::fill(bytes).expect("the host has random numbers");
    }
}
