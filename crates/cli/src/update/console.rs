//! Shows a board's output as it comes, with its backtraces in words.

use std::io::{self, Write};

use ocaml_riot_vm::monitor::text::COMPACT;

use crate::command::symbolize::translate;

#[derive(Default)]
pub struct Console {
    /// The line so far, if it may be a backtrace.
    held: Vec<u8>,
    is_in_other_line: bool,
}

impl Console {
    pub fn show(&mut self, text: &[u8]) -> io::Result<()> {
        let (mut shown, start) = (Vec::new(), COMPACT.as_bytes());
        for &byte in text {
            self.held.push(byte);
            self.is_in_other_line |=
                !start.starts_with(&self.held) && !self.held.starts_with(start);
            if self.is_in_other_line {
                shown.append(&mut self.held);
            } else if byte == b'\n' {
                let line = std::mem::take(&mut self.held);
                shown.extend(translate(&line, &[]).unwrap_or(line));
            }
            self.is_in_other_line &= byte != b'\n';
        }
        let mut out = io::stdout().lock();
        out.write_all(&shown).and_then(|()| out.flush())
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        _ = io::stdout().write_all(&self.held);
    }
}
