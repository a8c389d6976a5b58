//! Turns the CR or CRLF with which a terminal ends a line into LF, for the Stdlib and for `Riot`.

use ocaml_riot_vm::Runtime;
pub use ocaml_riot_vm::System;

/// What `byte` stands for after `previous`. A CR ends its line at once, since no LF may follow.
/// One that does is dropped.
pub(crate) fn translate(previous: u8, byte: u8) -> Option<u8> {
    match byte {
        b'\n' if previous == b'\r' => None,
        b'\r' => Some(b'\n'),
        _ => Some(byte),
    }
}

fn translated(_: &mut Runtime, previous: i32, byte: i32) -> i32 {
    translate(previous as u8, byte as u8).map_or(-1, i32::from)
}

ocaml_riot_vm::primitives! {
    for System;
    translated(Int, Int) -> Int, World = "riot_line_translate";
}
