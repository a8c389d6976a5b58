//! Strings and bytes. They are padded with zeros, so they compare a word at a time.

use crate::block::MAX_STRING;
use crate::{Header, Memory, Result, Runtime, System, Value};

#[inline(always)]
fn create(runtime: &mut Runtime, len: i32, name: &str) -> Result<Value> {
    if len as u32 > MAX_STRING {
        return Err(runtime.invalid_argument(name));
    }
    runtime.alloc_string(len as u32)
}

pub(super) fn create_bytes(runtime: &mut Runtime, len: i32) -> Result<Value> {
    create(runtime, len, "Bytes.create")
}

fn create_string(runtime: &mut Runtime, len: i32) -> Result<Value> {
    create(runtime, len, "String.create")
}

fn blit(runtime: &mut Runtime, from: Value, from_at: i32, to: Value, to_at: i32, len: i32) {
    runtime.move_bytes(from.0 + from_at as u32, to.0 + to_at as u32, len as u32);
}

fn fill(runtime: &mut Runtime, bytes: Value, at: i32, len: i32, byte: i32) {
    let start = bytes.0 + at as u32;
    // SAFETY: the compiler puts written bytes in RAM, and this is the only slice.
    unsafe { runtime.slice_mut(start, len as u32) }.fill(byte as u8);
}

/// The first words that differ among `words` at `a` and at `b`, of which there is at least one.
#[inline(always)]
fn first_difference(memory: Memory, mut a: u32, mut b: u32, words: u32) -> Option<(u32, u32)> {
    let end = a + 4 * words;
    let differing = |a, b| Some((memory.load(a), memory.load(b))).filter(|(x, y)| x != y);
    if let found @ Some(_) = differing(a, b) {
        return found;
    }
    // The rest go in pairs, which start over with the first word if their number is even.
    (a, b) = (a + 4 * (words & 1), b + 4 * (words & 1));
    while a != end {
        if memory.pair(Value(a), 0) != memory.pair(Value(b), 0) {
            return differing(a, b).or_else(|| differing(a + 4, b + 4));
        }
        (a, b) = (a + 8, b + 8);
    }
    None
}

#[inline(always)]
fn equal(runtime: &mut Runtime, a: Value, b: Value) -> bool {
    runtime.header(a) == runtime.header(b)
        && first_difference(runtime.memory, a.0, b.0, runtime.size(a)).is_none()
}

fn not_equal(runtime: &mut Runtime, a: Value, b: Value) -> bool {
    !equal(runtime, a, b)
}

/// Negative, zero or positive as `a` sorts before, with or after `b`.
#[inline]
pub(super) fn order(memory: Memory, a: Value, b: Value) -> i32 {
    let (a_header, b_header) = (memory.header(a), memory.header(b));
    let shorter = Header(a_header.0.min(b_header.0));
    match first_difference(memory, a.0, b.0, shorter.words()) {
        Some((a_word, b_word)) if a_word.swap_bytes() < b_word.swap_bytes() => -1,
        Some(_) => 1,
        None => (a_header.0 >> 8) as i32 - (b_header.0 >> 8) as i32,
    }
}

fn compare(runtime: &mut Runtime, a: Value, b: Value) -> i32 {
    order(runtime.memory, a, b).signum()
}

fn less(runtime: &mut Runtime, a: Value, b: Value) -> bool {
    order(runtime.memory, a, b) < 0
}

fn less_or_equal(runtime: &mut Runtime, a: Value, b: Value) -> bool {
    !less(runtime, b, a)
}

fn greater(runtime: &mut Runtime, a: Value, b: Value) -> bool {
    less(runtime, b, a)
}

fn greater_or_equal(runtime: &mut Runtime, a: Value, b: Value) -> bool {
    !less(runtime, a, b)
}

crate::primitives! {
    for System;
    create_bytes(Int) -> String, Local = "caml_create_bytes" as MakeBytes;
    create_string(Int) -> String, Local = "caml_create_string";
    blit(Read, Int, Write, Int, Int) -> Unit, Local = "caml_blit_bytes" | "caml_blit_string";
    fill(Write, Int, Int, Int) -> Unit, Local = "caml_fill_bytes" | "caml_fill_string";
    equal(Read, Read) -> Bool, Pure = "caml_string_equal" | "caml_bytes_equal" as CompareStrings(Equal);
    not_equal(Read, Read) -> Bool, Pure = "caml_string_notequal" | "caml_bytes_notequal" as CompareStrings(NotEqual);
    compare(Read, Read) -> Int, Pure = "caml_string_compare" | "caml_bytes_compare" as CompareStrings(Order);
    less(Read, Read) -> Bool, Pure = "caml_string_lessthan" | "caml_bytes_lessthan";
    less_or_equal(Read, Read) -> Bool, Pure = "caml_string_lessequal" | "caml_bytes_lessequal";
    greater(Read, Read) -> Bool, Pure = "caml_string_greaterthan" | "caml_bytes_greaterthan";
    greater_or_equal(Read, Read) -> Bool, Pure
        = "caml_string_greaterequal" | "caml_bytes_greaterequal";
}
