//! The Stdlib's primitives, one family per module.

pub mod continuations;

use crate::System;

crate::families! {
    for System;
    continuations,
}
