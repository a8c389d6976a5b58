//! Tells on standard error how far a transfer has come.

use std::io::{self, IsTerminal};

pub struct Progress {
    done: usize,
    total: usize,
    rewrites_line: bool,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        Self {
            done: 0,
            total,
            rewrites_line: io::stderr().is_terminal(),
        }
    }

    pub fn advance(&mut self, bytes: usize) {
        let [before, percent] = [0, bytes].map(|more| 100 * (self.done + more) / self.total);
        self.done += bytes;
        if self.rewrites_line {
            eprint!("Sending {} bytes: {percent}%\r", self.total);
        } else if percent / 25 > before / 25 {
            eprintln!("Sending {} bytes: {percent}%", self.total);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.rewrites_line {
            eprint!("\x1b[K");
        }
    }
}
