//! The host's side: making updates and sending them, and a chip to try them on.

mod about;
mod chip;
mod diff;
mod pack;
#[cfg(test)]
mod tests;

pub use about::About;
pub use chip::{Chip, Firmware, Geometry, Work};
pub use diff::{Piece, pieces};
pub use ed25519_compact::{KeyPair, PublicKey};
pub use pack::{Terms, application, id, is_intact, linked, pack};
