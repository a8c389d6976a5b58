//! Runs the automata that `ocamllex` writes.

use crate::{Memory, Result, Runtime, System, Value};

/// A table of 16-bit numbers, which `ocamllex` and `ocamlyacc` write as a string.
#[derive(Clone, Copy)]
pub(super) struct Table(Memory, Value);

impl Table {
    #[inline(always)]
    pub fn of(memory: Memory, tables: Value, field: u32) -> Self {
        Self(memory, memory.field(tables, field))
    }

    #[inline(always)]
    pub fn at(self, index: i32) -> i32 {
        let address = self.1.0.wrapping_add_signed(2 * index);
        // SAFETY: the generators write tables that cover every index their automata compute, and
        // a string is aligned.
        unsafe { self.0.pointer::<i16>(address).read() }.into()
    }
}

/// The fields of `Lexing.lex_tables`. The five are followed by five more that give, for the same
/// keys, positions in `PROGRAMS`.
mod tables {
    pub const BASE: u32 = 0;
    pub const BACKTRACK: u32 = 1;
    pub const DEFAULT: u32 = 2;
    pub const TRANSITION: u32 = 3;
    pub const CHECK: u32 = 4;
    pub const TO_PROGRAMS: u32 = 5;
    pub const PROGRAMS: u32 = 10;
}

/// The fields of `Lexing.lexbuf`.
mod lexbuf {
    pub const BYTES: u32 = 1;
    pub const LENGTH: u32 = 2;
    pub const START: u32 = 4;
    pub const CURRENT: u32 = 5;
    pub const LAST: u32 = 6;
    pub const LAST_ACTION: u32 = 7;
    pub const AT_END: u32 = 8;
    pub const MARKS: u32 = 9;
}

const END_OF_INPUT: i32 = 256;

/// The entry for `symbol` in a state's row, which starts at `base` in a table that rows share.
#[inline(always)]
fn row_entry(memory: Memory, tables: Value, group: u32, state: i32, base: i32, symbol: i32) -> i32 {
    let table = |field| Table::of(memory, tables, group + field);
    if table(tables::CHECK).at(base + symbol) == state {
        table(tables::TRANSITION).at(base + symbol)
    } else {
        table(tables::DEFAULT).at(state)
    }
}

/// Runs a program that moves the marks of `as` bindings: pairs of target and source, up to a 255.
/// The source 255 stands for `position`.
#[inline(never)]
fn move_marks(memory: Memory, tables: Value, buffer: Value, program: i32, position: i32) {
    let marks = memory.field(buffer, lexbuf::MARKS);
    let programs = memory.bytes(memory.field(tables, tables::PROGRAMS));
    let mut moves = programs
        .get(usize::from(program as u16)..)
        .unwrap_or_default();
    while let [target @ ..=254, source, rest @ ..] = moves {
        let mark = if *source == 255 {
            position
        } else {
            memory.int(marks, (*source).into())
        };
        memory.set_int(marks, (*target).into(), mark);
        moves = rest;
    }
}

/// Gives the action of the longest match. When the buffer runs out it gives the complement of
/// its state instead, and is called with that after a refill.
#[inline(always)]
fn scan<const HAS_MARKS: bool>(
    runtime: &mut Runtime,
    tables: Value,
    entry: i32,
    buffer: Value,
) -> Result<i32> {
    // Failing allocates, and by then the buffer has changed.
    runtime.reserve(10)?;
    let memory = runtime.memory;
    let table = |field| Table::of(memory, tables, field);
    let program = |field, state| table(tables::TO_PROGRAMS + field).at(state);
    let mut position = memory.int(buffer, lexbuf::CURRENT);
    let mut state = entry;
    if entry < 0 {
        state = !entry;
    } else {
        memory.set_int(buffer, lexbuf::START, position);
        memory.set_int(buffer, lexbuf::LAST, position);
        memory.set_int(buffer, lexbuf::LAST_ACTION, -1);
    }
    let (bytes, length) = (
        memory.field(buffer, lexbuf::BYTES),
        memory.int(buffer, lexbuf::LENGTH),
    );
    let outcome = loop {
        let base = table(tables::BASE).at(state);
        if base < 0 {
            if HAS_MARKS {
                move_marks(memory, tables, buffer, program(tables::BASE, state), -1);
            }
            break !base;
        }
        let action = table(tables::BACKTRACK).at(state);
        if action >= 0 {
            if HAS_MARKS {
                move_marks(
                    memory,
                    tables,
                    buffer,
                    program(tables::BACKTRACK, state),
                    -1,
                );
            }
            memory.set_int(buffer, lexbuf::LAST, position);
            memory.set_int(buffer, lexbuf::LAST_ACTION, action);
        }
        let mut symbol = END_OF_INPUT;
        if position < length {
            symbol = memory
                .load_unaligned::<u8>(bytes.0 + position as u32)
                .into();
            position += 1;
        } else if !memory.field(buffer, lexbuf::AT_END).as_bool() {
            break !state;
        }
        let next = row_entry(memory, tables, 0, state, base, symbol);
        if next < 0 {
            memory.init_field(buffer, lexbuf::CURRENT, memory.field(buffer, lexbuf::LAST));
            return match memory.int(buffer, lexbuf::LAST_ACTION) {
                -1 => Err(runtime.failure("lexing: empty token")),
                action => Ok(action),
            };
        }
        if HAS_MARKS {
            let base = program(tables::BASE, state) & 0xffff;
            match row_entry(memory, tables, tables::TO_PROGRAMS, state, base, symbol) {
                0 => {}
                moves => move_marks(memory, tables, buffer, moves, position),
            }
        }
        if symbol == END_OF_INPUT {
            // The end was matched as a symbol, so a terminal may be read again.
            memory.init_field(buffer, lexbuf::AT_END, Value::bool(false));
        }
        state = next;
    };
    memory.set_int(buffer, lexbuf::CURRENT, position);
    Ok(outcome)
}

fn plain(runtime: &mut Runtime, tables: Value, entry: i32, buffer: Value) -> Result<i32> {
    scan::<false>(runtime, tables, entry, buffer)
}

fn with_marks(runtime: &mut Runtime, tables: Value, entry: i32, buffer: Value) -> Result<i32> {
    scan::<true>(runtime, tables, entry, buffer)
}

crate::primitives! {
    for System;
    plain(Inspect, Int, Update) -> Int, Local = "caml_lex_engine";
    with_marks(Inspect, Int, Update) -> Int, Local = "caml_new_lex_engine";
}
