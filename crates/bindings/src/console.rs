//! Standard input from a serial terminal.

use ocaml_riot_vm::{Service, Vm};

pub trait Console {
    /// The next byte, if one has arrived. Its arrival ends [`Events::wait`](crate::event::Events::wait).
    fn take_input(&mut self) -> Option<u8>;
}

/// Turns the CR or CRLF with which a terminal ends a line into the LF that the Stdlib expects.
#[derive(Default)]
pub struct LineEnds {
    after_cr: bool,
}

impl LineEnds {
    pub const fn new() -> Self {
        Self { after_cr: false }
    }

    /// A CR ends its line at once, since no LF may follow. One that does is dropped.
    pub fn translate(&mut self, byte: u8) -> Option<u8> {
        let after_cr = core::mem::replace(&mut self.after_cr, byte == b'\r');
        match byte {
            b'\n' if after_cr => None,
            b'\r' => Some(b'\n'),
            _ => Some(byte),
        }
    }
}

fn take<B: Console>(vm: &mut Vm<B>, (): ()) -> i32 {
    vm.board.take_input().map_or(-1, i32::from)
}

pub const SERVICE: Service = Service::named("console")
    .modules(&["stdio_available"])
    .needs(&[&crate::event::SERVICE, &ocaml_riot_vm::service::STDIN]);

ocaml_riot_vm::primitives! {
    for Console, needs SERVICE;
    take(Unit) -> Int, World = "riot_console_take";
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_line_end_becomes_one_lf() {
        let mut ends = super::LineEnds::new();
        let typed = b"a\nb\rc\r\n\r\n\n\r\rd"
            .iter()
            .filter_map(|&byte| ends.translate(byte));
        assert!(typed.eq(*b"a\nb\nc\n\n\n\n\nd"));
    }
}
