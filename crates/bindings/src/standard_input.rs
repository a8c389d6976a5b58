//! What a board remembers between two reads of standard input: how the last line ended, and where
//! bytes were dropped.

use crate::line_ends::translate;

#[derive(Default)]
pub struct StandardInput {
    /// The last byte, if it ended a line, or else 0. `Riot.Console` shares it with the Stdlib.
    pub(crate) ending: u8,
    pub is_binary: bool,
    /// Bytes that found the buffer full, and have not been reported.
    lost: u32,
    /// How many of the waiting bytes came before the first of those.
    before_gap: u32,
}

impl StandardInput {
    pub const fn new() -> Self {
        Self {
            ending: 0,
            is_binary: false,
            lost: 0,
            before_gap: 0,
        }
    }

    /// What the Stdlib gets for the next byte. Binary input changes none, but does not start
    /// with the rest of the line before it.
    pub fn decode(&mut self, byte: u8) -> Option<u8> {
        let text = translate(core::mem::take(&mut self.ending), byte)?;
        if self.is_binary {
            return Some(byte);
        }
        if text == b'\n' {
            self.ending = byte;
        }
        Some(text)
    }

    /// `count` bytes have found the buffer full, with `waiting` bytes in it.
    pub fn lose(&mut self, count: u32, waiting: u32) {
        if self.lost == 0 {
            self.before_gap = waiting;
        }
        self.lost = self.lost.saturating_add(count);
    }

    /// A reader is about to take a byte, or wait for one. Tells how many are missing from here on.
    pub fn advance(&mut self) -> u32 {
        match self.before_gap.checked_sub(1) {
            Some(left) => {
                self.before_gap = left;
                0
            }
            None => core::mem::take(&mut self.lost),
        }
    }
}

/// Tells the user what [`StandardInput::advance`] told the Stdlib, which cannot tell the program.
pub fn report_lost(count: u32, mut print: impl FnMut(&[u8])) {
    if count == 0 {
        return;
    }
    print(b"Riot: input bytes lost: ");
    let mut unit = 1;
    while count / unit >= 10 {
        unit *= 10;
    }
    while unit > 0 {
        print(&[b'0' + (count / unit % 10) as u8]);
        unit /= 10;
    }
    print(b"\n");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_end_becomes_one_lf() {
        let mut input = StandardInput::new();
        let typed = b"a\nb\rc\r\n\r\n\n\r\rd"
            .iter()
            .filter_map(|&byte| input.decode(byte));
        assert!(typed.eq(*b"a\nb\nc\n\n\n\n\nd"));
    }

    #[test]
    fn a_loss_is_reported_once_at_its_place() {
        let mut input = StandardInput::new();
        input.lose(5, 3);
        assert_eq!(input.advance(), 0);
        input.lose(2, 3);
        assert_eq!([(); 4].map(|()| input.advance()), [0, 0, 7, 0]);
    }
}
