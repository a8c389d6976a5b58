//! From the IR to an image.
//!
//! Each function is [`lower`]ed to what the VM can do, covered with instructions by [`select`],
//! given slots by [`allocate`], filled in by [`assemble`] and put in a row by [`arrange`].
//! [`image`] then adds the data. [`spill`] and [`outline`] are for the few functions that would
//! not fit a frame.

mod allocate;
mod arrange;
mod assemble;
mod code;
mod constants;
mod convention;
mod cover;
mod deaths;
mod divide;
mod far_jumps;
mod image;
mod line;
mod lower;
mod outline;
mod select;
mod selector;
mod spill;
mod switch;

pub use code::{Code, function};
pub use convention::Convention;
pub use divide::Divided;
pub use image::{Layout, Vocabulary};
pub use line::{Argument, Assembled, Line, LineIndex};
