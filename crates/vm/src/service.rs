//! What RIOT must supply for a primitive to work. A row, or a whole table, names it after `needs`.

/// A part of the RIOT module that a firmware has only if its program reaches it.
#[derive(Debug, PartialEq, Eq)]
pub struct Service {
    pub name: &'static str,
}

pub const CLOCK: Service = Service { name: "clock" };
pub const ENTROPY: Service = Service { name: "entropy" };
pub const FILES: Service = Service { name: "files" };
/// The application's own externals.
pub const FOREIGN: Service = Service { name: "foreign" };
/// The report on memory, which needs the monitor too.
pub const MEMORY: Service = Service { name: "memory" };
pub const MONITOR: Service = Service { name: "monitor" };
pub const STDIN: Service = Service { name: "stdin" };
