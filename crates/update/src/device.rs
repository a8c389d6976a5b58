//! What an updater needs of a board and its firmware.

use crate::file::UNIT;

/// One of the two places in flash that can hold an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    A,
    B,
}

/// The addresses of an image and of its RAM, as the VM sees them.
pub type Bases = [u32; 2];

pub trait Device {
    /// The firmware's own program, as a linked [`File`](crate::file::File). Its header says which
    /// application and instruction set the firmware is for.
    fn first_program(&self) -> &[u8];
    /// The public key that updates must be signed for.
    fn key(&self) -> Option<&[u8; 32]>;
    /// The [id](crate::file::Import::id) of each of the firmware's primitives.
    fn primitives(&self) -> &[u32];
    /// What a program's statics and its arena share.
    fn ram_bytes(&self) -> u32;
    /// The addresses for an image that lies here, in a slot or in the first program.
    fn bases(&self, image: &[u8]) -> Bases;

    /// Both slots have the same number of whole pages.
    fn slot(&self, slot: Slot) -> &[u8];
    /// A multiple of [`UNIT`].
    fn page_bytes(&self) -> usize;
    /// What erased flash reads as.
    fn erased_byte(&self) -> u8;
    /// Erases the page that starts at `offset`. If the power fails meanwhile, it may hold anything.
    fn erase(&mut self, slot: Slot, offset: usize);
    /// Writes 16 bytes or a [`UNIT`], at a multiple of that length, once after each erase. If the
    /// power fails meanwhile, any of the bits may have changed.
    fn write(&mut self, slot: Slot, offset: usize, bytes: &[u8]);

    /// The SHA-256 of all that `next` gives. It fills the buffer and tells how far, until that is 0.
    fn sha256(&self, next: &mut dyn FnMut(&mut [u8; UNIT]) -> usize) -> [u8; 32];
    /// Whether this is the Ed25519 signature of `message`.
    fn is_signed(&self, key: &[u8; 32], message: &[u8], signature: &[u8; 64]) -> bool;
}
