//! The meaning of each basic [`Operation`]: one inlined function, which the interpreter's
//! handlers, native code and the compiler's constant folding share.
//!
//! Values and raw words are `u32`, pairs `u64`.

mod access;
mod allocate;
mod arithmetic;

pub(crate) use {allocate::Heap, allocate::reserve, arithmetic::add};

use crate::Runtime;
use ocaml_riot_image::{Operation, for_each_operation};

/// Why an operation gave no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    OutOfBounds,
    DivisionByZero,
    /// The heap lacks this many bytes.
    Full(u32),
}

/// What an operation may touch.
pub(crate) struct Context<'runtime> {
    pub runtime: &'runtime mut Runtime,
    /// The address of the running frame.
    pub frame: u32,
}

/// Every operation, with no more arguments than its class needs.
pub(crate) mod meaning {
    pub use super::{access::*, allocate::*, arithmetic::*};
}

macro_rules! bits {
    (Pair) => {
        u64
    };
    (Nothing) => {
        ()
    };
    ($word:ident) => {
        u32
    };
}

/// Gives an operation's function the signature that all have in [`apply`].
macro_rules! uniform {
    ($class:ident $name:ident [$($named:ident: $type:ident,)*] [$next:ident $($names:ident)*] ($repr:ident $($reprs:ident)*) $result:ident) => {
        uniform!($class $name [$($named: $type,)* $next: $repr,] [$($names)*] ($($reprs)*) $result);
    };
    ($class:ident $name:ident [$($named:ident: $type:ident,)*] $_names:tt () $result:ident) => {
        #[inline(always)]
        #[allow(unused_variables, clippy::unit_arg)]
        pub fn $name(context: &mut Context, $($named: bits!($type)),*) -> Result<bits!($result), Fault> {
            uniform!(@call $class $name context $($named)*)
        }
    };
    (@call Pure $name:ident $context:ident $($operand:ident)*) => { Ok(meaning::$name($($operand),*)) };
    (@call Write $name:ident $context:ident $($operand:ident)*) => { Ok(meaning::$name($context.runtime, $($operand),*)) };
    (@call Allocate $name:ident $context:ident $($operand:ident)*) => { meaning::$name($context, $($operand),*) };
    (@call Check $name:ident $context:ident $($operand:ident)*) => { meaning::$name($context.runtime.memory, $($operand),*) };
    (@call $_reads:ident $name:ident $context:ident $($operand:ident)*) => { Ok(meaning::$name($context.runtime.memory, $($operand),*)) };
}

macro_rules! guarded {
    (Write $name:ident($a:ident, $b:ident, $c:ident)) => {
        /// # Safety
        /// `block` is a writable block that has a place at `index`, and `value` suits that place.
        #[inline(always)]
        pub unsafe fn $name(
            runtime: &mut Runtime,
            block: bits!($a),
            index: bits!($b),
            value: bits!($c),
        ) {
            meaning::$name(runtime, block, index, value)
        }
    };
    ($($_:tt)*) => {};
}

macro_rules! folded {
    (Pure $name:ident($($repr:ident),*), $operands:ident) => {
        Some(u64::from(meaning::$name($($operands.next()? as bits!($repr)),*)))
    };
    ($($_:tt)*) => { None };
}

macro_rules! define {
    ($($class:ident $name:ident($($repr:ident),*) -> $result:ident;)*) => {
        /// Every operation, with one kind of signature.
        #[allow(dead_code)] // Not every operation is an instruction.
        pub(crate) mod apply {
            use super::{Context, Fault, meaning};
            $(uniform!($class $name [] [a b c d e f] ($($repr)*) $result);)*
        }

        /// Every operation, for native code. Those that write are `unsafe` outside this crate.
        pub mod exported {
            pub use super::meaning::*;
            use super::{Runtime, meaning};
            $(guarded!($class $name($($repr),*));)*
        }

        /// The result of an operation that needs no heap and does not raise.
        #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
        pub fn fold(operation: Operation, operands: impl IntoIterator<Item = u64>) -> Option<u64> {
            let mut operands = operands.into_iter();
            if let Operation::div | Operation::rem = operation {
                let divide = if operation == Operation::div { meaning::div } else { meaning::rem };
                let no_heap = crate::Memory::new(core::ptr::null_mut());
                return divide(no_heap, operands.next()? as u32, operands.next()? as u32).ok().map(u64::from);
            }
            match operation {
                $(Operation::$name => folded!($class $name($($repr),*), operands),)*
            }
        }
    };
}

for_each_operation!(define);
