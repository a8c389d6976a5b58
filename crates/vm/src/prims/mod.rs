//! The Stdlib's primitives, one family per module.
//!
//! Each gives what it gives on a 32-bit `ocamlrun`, and may be run again from its start after a
//! collection. None recurses: work that nests keeps its stack in the arena's scratch space.
//!
//! Operations that the compiler turns into instructions are not here: arithmetic, access to
//! arrays and strings, atomics and the constants of `Sys`.

pub mod arrays;
pub mod backtraces;
pub mod bigarrays;
pub mod channels;
pub mod compare;
pub mod continuations;
pub mod digests;
pub mod domains;
pub mod files;
pub mod floats;
pub mod gc;
pub mod hash;
pub mod integers;
pub mod lexing;
pub mod libraries;
pub mod marshal;
mod number;
pub mod objects;
pub mod parsing;
pub mod reserve;
pub mod shared_input;
pub mod singles;
pub(crate) mod streams;
pub mod strings;
mod support;
pub mod sys;
pub mod weak;

use crate::System;
use crate::monitor::{primitives as monitor, printexc};
use libraries::{base, bigstrings, bitstring};

crate::families! {
    for System;
    arrays, backtraces, bigarrays, channels, compare, continuations, digests, domains, files,
    floats, gc, hash, integers, lexing, marshal, monitor, objects, parsing, printexc, reserve, singles,
    strings, sys, weak,
    base, bigstrings, bitstring,
}
