//! What a device says of itself over the serial link.

use crate::State;
use crate::bytes::{array, word};
use crate::requests::about;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct About {
    pub has_key: bool,
    pub state: State,
    /// The highest sequence number that it has installed.
    pub highest: u64,
    /// The largest file that it takes.
    pub room: u32,
    /// These three are of the running program's file.
    pub length: u32,
    pub application: [u8; 32],
    pub digest: [u8; 32],
}

impl About {
    /// Reads the answer that follows the status.
    pub fn read(answer: &[u8]) -> Option<Self> {
        let answer: &[u8; about::BYTES] = answer.first_chunk()?;
        let states = [State::Confirmed, State::Trial, State::RolledBack];
        Some(Self {
            has_key: answer[about::HAS_KEY] != 0,
            state: *states.get(usize::from(answer[about::STATE]))?,
            highest: u64::from_le_bytes(*array(answer, about::HIGHEST)),
            room: word(answer, about::ROOM),
            length: word(answer, about::LENGTH),
            application: *array(answer, about::APPLICATION),
            digest: *array(answer, about::DIGEST),
        })
    }
}
