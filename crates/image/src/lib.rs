//! The instruction set, the image format and the verifier.

#![no_std]
