//! The instruction set, the image format and the verifier.

#![no_std]
#![forbid(unsafe_code)]

pub mod block;
pub mod layout;
