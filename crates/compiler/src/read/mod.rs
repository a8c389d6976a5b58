//! Reads the executables that stock `ocamlc` links, from OCaml 4.12 to 5.4.
//!
//! The input is untrusted. Time and memory are linear in its size, nothing recurses, and whatever
//! comes out is consistent: every index and code target in an [`Executable`] is in range.

mod code;
mod data;
mod debug;
mod error;
mod instr;
mod marshal;
mod sections;
#[cfg(test)]
mod tests;

pub use data::Datum;
pub use debug::{Event, EventKind};
pub use error::{Error, MAX_EXECUTABLE_BYTES};
pub use instr::{Arith, Comparison, Instr, RaiseKind};
pub use marshal::Item;
pub use sections::Version;

use error::Flaw;
use sections::Sections;

/// A bytecode executable, with the differences between versions and encodings removed.
#[derive(Clone, Debug)]
pub struct Executable {
    pub version: Version,
    /// Instructions in order, each with its word position. A combined instruction such as
    /// `PUSHACC` gives several entries at one position. The last is [`Instr::Stop`].
    pub code: Vec<(u32, Instr)>,
    /// The literals that [`Item::Datum`] refers to.
    pub data: Vec<Datum>,
    /// The initial value of each global slot.
    pub globals: Vec<Item>,
    /// For each global slot, the compilation unit or predefined exception that it holds.
    pub global_names: Vec<Option<String>>,
    /// The names that [`Instr::CCall`] indexes.
    pub primitives: Vec<String>,
    /// Sorted by position; empty unless the program was linked with `-g`.
    pub events: Vec<Event>,
}

/// Reads a whole executable.
pub fn executable(bytes: &[u8]) -> Result<Executable, Error> {
    let sections = Sections::locate(bytes)?;
    let version = sections.version;
    let (data, globals) = sections.parse("DATA", data::globals)?;
    let global_names = sections.parse("SYMB", |body| data::global_names(body, globals.len()))?;
    let primitives = sections.parse("PRIM", primitive_names)?;
    let limits = code::Limits {
        globals: globals.len(),
        primitives: primitives.len(),
        has_effects: version.major >= 5,
    };
    let code = sections.parse("CODE", |body| code::decode(body, &limits))?;
    let events = match sections.find("DBUG") {
        Some(_) => sections.parse("DBUG", debug::events)?,
        None => Vec::new(),
    };
    Ok(Executable {
        version,
        code,
        data,
        globals,
        global_names,
        primitives,
        events,
    })
}

fn primitive_names(body: &[u8]) -> Result<Vec<String>, Flaw> {
    let text = str::from_utf8(body).map_err(|_| Flaw::new("a primitive's name is not text"))?;
    Ok(text.split_terminator('\0').map(str::to_owned).collect())
}
