//! Why an update is not installed.

/// After `Accepted`, the `status` of `Riot.Update` has the same order. The serial link sends these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Without a key, only the serial link may install.
    NoKey = 1,
    OtherFormat,
    Unsigned,
    OtherKey,
    /// The signature or the digest does not match, or there are bytes after the end.
    Altered,
    OtherApplication,
    OtherInstructionSet,
    Replayed,
    Older,
    /// For the slot.
    TooLarge,
    TooLittleMemory,
    Truncated,
    MissingPrimitive,
    /// The free slot holds the program to fall back to.
    OnTrial,
    /// Another transfer has started since, or this one is over.
    Cancelled,
    FlashFailed,
}

impl Refusal {
    pub const ALL: [Self; 16] = [
        Self::NoKey,
        Self::OtherFormat,
        Self::Unsigned,
        Self::OtherKey,
        Self::Altered,
        Self::OtherApplication,
        Self::OtherInstructionSet,
        Self::Replayed,
        Self::Older,
        Self::TooLarge,
        Self::TooLittleMemory,
        Self::Truncated,
        Self::MissingPrimitive,
        Self::OnTrial,
        Self::Cancelled,
        Self::FlashFailed,
    ];

    /// The number for an outcome, which is 0 for success.
    pub fn status(outcome: Result<(), Self>) -> u8 {
        outcome.err().map_or(0, |refusal| refusal as u8)
    }

    #[inline(always)]
    pub(crate) fn unless(self, holds: bool) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(self) }
    }
}
