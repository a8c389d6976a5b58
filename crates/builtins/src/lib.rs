//! Routines that compilers call on Arm microcontrollers, where ours are faster, smaller or more
//! exact than the toolchain's. Link them with `use ocaml_riot_builtins as _`.
//!
//! On other targets the crate is empty, except that its tests run there.

#![no_std]
#![cfg(any(test, all(target_arch = "arm", target_os = "none")))]

#[cfg(not(test))]
mod arm;
mod convert;
mod double;
mod memory;
