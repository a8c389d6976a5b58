//! The OCaml virtual machine.

#![no_std]
