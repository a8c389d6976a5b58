//! Updates on the simulated board: from the program's own transport, over serial and over CoAP.
//!
//! The crate `ocaml-riot-update` tests each refusal and each flash geometry on its own.

mod coap;
#[path = "../common/mod.rs"]
mod common;
mod desk;
mod installing;
mod prompt;
mod serial;
mod settings;
