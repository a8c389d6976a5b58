//! A file as steps that copy from the running program's file, so that only what has changed is sent.
//!
//! ```text
//! step:  2 × bytes to copy + 1 if it seeks, [where in the old file], count: u8, new bytes
//! ```
//!
//! The first two numbers are LEB128. A step that does not seek goes on in the old file where the
//! last one ended, its new bytes counted too. The result is checked like any other file.

use crate::file::{Cursor, UNIT};
use crate::{Device, Refusal, Ticket, Updater};

fn number(steps: &mut &[u8]) -> Option<usize> {
    let mut number = 0;
    for shift in [0, 7, 14, 21] {
        let byte = *steps.split_off_first()?;
        number |= usize::from(byte & 127) << shift;
        if byte < 128 {
            return Some(number);
        }
    }
    None
}

/// Takes one step, and gives the bytes to copy and the new ones.
fn step<'a>(steps: &mut &'a [u8], source: &mut usize) -> Option<(usize, &'a [u8])> {
    let head = number(steps)?;
    if head & 1 != 0 {
        *source = number(steps)?;
    }
    let count = usize::from(*steps.split_off_first()?);
    Some((head >> 1, steps.split_off(..count)?))
}

impl Updater {
    /// [`Self::write`], for whole steps.
    pub(crate) fn write_steps(
        &mut self,
        device: &mut impl Device,
        ticket: Ticket,
        mut steps: &[u8],
    ) -> Result<(), Refusal> {
        let (mut source, mut cursor) = (0, Cursor::START);
        while !steps.is_empty() {
            let (copied, new) = step(&mut steps, &mut source).ok_or(Refusal::OtherFormat)?;
            let end = source + copied;
            while source < end {
                let old = self.program(device).ok_or(Refusal::OtherFormat)?;
                Refusal::OtherFormat.unless(end <= old.bytes().len())?;
                let piece = &mut [0; UNIT][..UNIT.min(end - source)];
                old.unlink(device.bases(old.image()), &mut cursor, source, piece);
                self.write(device, ticket, piece)?;
                source += piece.len();
            }
            self.write(device, ticket, new)?;
            source += new.len();
        }
        Ok(())
    }
}
