//! Compiles a stock bytecode executable to an image.

#![forbid(unsafe_code)]

pub mod read;
