//! Updates on the host: making them, making a firmware take them, and sending them.

mod advice;
pub(crate) mod coap;
mod console;
pub mod families;
pub mod firmware;
pub(crate) mod history;
pub(crate) mod keys;
pub mod packing;
pub(crate) mod port;
mod progress;
pub(crate) mod serial;
pub(crate) mod watch;
