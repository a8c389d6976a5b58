//! The constants by which native code names places in the image. It is written before the image is
//! laid out, so [`source`](super::source) gives them their values afterwards.

use crate::ir::{FunctionId, Item};

/// The constant that `Machine::flash` or `Machine::ram` takes for an item.
pub fn offset_of(item: Item) -> String {
    match item {
        Item::Function(id) => format!("F{}", id.as_u32()),
        Item::Object(id) => format!("O{}", id.as_u32()),
    }
}

/// The constant for where a function's descriptors start in its chunk.
pub fn descriptors_of(id: FunctionId) -> String {
    format!("S{}", id.as_u32())
}
