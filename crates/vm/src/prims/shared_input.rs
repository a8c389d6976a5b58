//! A channel whose stream has another reader, which may hold bytes that the program has not seen.
//!
//! That reader keeps them in a record, the `unread` of `Riot_input`. The channel reads them first.

use super::streams::{CLOSED, field};
use crate::{Part, System, Value, Vm};

/// The record's bytes are the first `LENGTH` of `HELD`, and then `AHEAD` unless that is -1.
const HELD: u32 = 0;
const LENGTH: u32 = 1;
const AHEAD: u32 = 2;

/// Gives a channel its next byte from the record. It is [`Vm::take_held`] and the board's decoding.
pub type TakeHeld<B> = fn(&mut Vm<B>, Value) -> Option<u8>;

impl<B: System> Vm<B> {
    /// From now on, the input channel asks `take_held` before it asks the board.
    pub fn share_input(&mut self, channel: Value, record: Value, take_held: TakeHeld<B>) {
        self.set_field(channel, field::OTHER_READER, record);
        Part::SharedInput.require();
        self.streams.take_held = Some(take_held);
    }

    /// Removes the first byte that an input channel's other reader holds.
    pub fn take_held(&mut self, channel: Value) -> Option<u8> {
        let record = self.field(channel, field::OTHER_READER);
        if record.is_int() || self.has_flag(channel, CLOSED) {
            return None;
        }
        let (held, length) = (self.field(record, HELD), self.int(record, LENGTH));
        if length == 0 {
            let ahead = self.int(record, AHEAD);
            self.set_int(record, AHEAD, -1);
            return ahead.try_into().ok();
        }
        let first = self.load_unaligned(held.0);
        self.move_bytes(held.0 + 1, held.0, length as u32 - 1);
        self.set_int(record, LENGTH, length - 1);
        Some(first)
    }
}
