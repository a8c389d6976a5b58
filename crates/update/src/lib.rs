//! Replacing a device's program without its firmware.
//!
//! A firmware has its first program and two slots of flash. An [`Updater`] takes a [`file`] in
//! pieces, links it into the slot that is not running, and decides at each boot what runs. All
//! that it knows of the hardware is a [`Device`].
//!
//! Bytecode has no types, so no check can make a stranger's image safe: the signature is the boundary.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "host")]
extern crate std;

mod bytes;
mod delta;
mod device;
pub mod file;
#[cfg(feature = "host")]
pub mod host;
mod install;
pub mod link;
mod refusal;
pub mod requests;
mod slots;

pub use device::{Bases, Device, Slot};
pub use install::{Sender, Ticket};
pub use refusal::Refusal;
pub use slots::{State, Updater};
