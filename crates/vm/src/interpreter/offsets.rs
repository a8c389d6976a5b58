//! Where the operands of some instructions lie, in bytes from the opcode.
//!
//! The numbers come from the instruction table. A list of slots is its `COUNT`, and then the `LIST`.

/// Gives each operand of an opcode a name, in order. One name more is the end of the fixed part.
macro_rules! offsets {
    ($opcode:ident: $($name:ident),*) => {
        #[allow(clippy::upper_case_acronyms)]
        enum Index { $($name),* }
        $(pub const $name: isize = ocaml_riot_image::Opcode::$opcode.offset(Index::$name as usize) as isize;)*
    };
}

/// `PrimitivePair` is laid out in the same way.
pub mod primitive {
    offsets!(Primitive: NUMBER, RESULT, MASK, COUNT, LIST);
}

pub mod make_block {
    offsets!(MakeBlock: TAG, RESULT, MASK, COUNT, LIST);
}

pub mod push_trap {
    offsets!(PushTrap: TRAP, EXCEPTION, HANDLER, DROPS, PASSES, END);
}

/// `RaiseWord` is laid out in the same way.
pub mod raise {
    offsets!(Raise: KEY, EXCEPTION);
}

/// `Perform`, `Reperform` and `Resume` have only the `CELL`.
pub mod effect {
    offsets!(Continue: CELL, CONTINUATION, VALUE);
}
