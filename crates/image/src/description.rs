//! All that an image and a VM must agree on, as a text. An update carries its checksum.

use crate::{Numbering, Opcode};
use alloc::format;
use alloc::string::String;

/// It changes with the tables and the layouts. What those do not show, such as the meaning of an
/// operation, is taken to change with each release.
pub fn description() -> String {
    let mut text = format!(
        "{} {:?}",
        env!("CARGO_PKG_VERSION"),
        Numbering::full().stubs()
    );
    for opcode in Opcode::ALL {
        text += &format!("{:?}", (opcode, opcode.fields(), opcode.computes()));
    }
    for layout in [
        include_str!("block.rs"),
        include_str!("layout.rs"),
        include_str!("source_map.rs"),
    ] {
        let code = layout.lines().filter_map(|line| line.split("//").next());
        text.extend(code.flat_map(str::split_whitespace));
    }
    text
}
