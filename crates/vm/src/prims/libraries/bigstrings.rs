//! cstruct and bigstringaf: copying, comparing and searching in bigarrays of bytes.

use crate::prims::bigarrays::data;
use crate::{Memory, Runtime, System, Value};

/// The address of a byte of a bigarray.
#[inline(always)]
fn element(runtime: &Runtime, array: Value, at: i32) -> u32 {
    data(runtime.memory, array) + at as u32
}

fn blit(runtime: &mut Runtime, from: Value, from_at: i32, to: Value, to_at: i32, len: i32) {
    let (from, to) = (element(runtime, from, from_at), element(runtime, to, to_at));
    runtime.move_bytes(from, to, len as u32);
}

fn blit_in(runtime: &mut Runtime, string: Value, from_at: i32, to: Value, to_at: i32, len: i32) {
    let to = element(runtime, to, to_at);
    runtime.move_bytes(string.0 + from_at as u32, to, len as u32);
}

fn blit_out(runtime: &mut Runtime, from: Value, from_at: i32, bytes: Value, to_at: i32, len: i32) {
    let from = element(runtime, from, from_at);
    runtime.move_bytes(from, bytes.0 + to_at as u32, len as u32);
}

fn fill(runtime: &mut Runtime, array: Value, at: i32, len: i32, byte: i32) {
    let start = element(runtime, array, at);
    // SAFETY: the compiler puts updated blocks in RAM, and this is the only slice.
    unsafe { runtime.slice_mut(start, len as u32) }.fill(byte as u8);
}

/// The difference of the first bytes that differ. As with C's `memcmp`, only its sign is promised.
fn difference(memory: Memory, a: u32, b: u32, len: i32) -> i32 {
    let (a, b) = (memory.slice(a, len as u32), memory.slice(b, len as u32));
    let first = a.iter().zip(b).find(|(a, b)| a != b);
    first.map_or(0, |(&a, &b)| i32::from(a) - i32::from(b))
}

fn compare(runtime: &mut Runtime, a: Value, a_at: i32, b: Value, b_at: i32, len: i32) -> i32 {
    let (a, b) = (element(runtime, a, a_at), element(runtime, b, b_at));
    difference(runtime.memory, a, b, len)
}

fn compare_string(runtime: &mut Runtime, a: Value, at: i32, b: Value, b_at: i32, len: i32) -> i32 {
    let a = element(runtime, a, at);
    difference(runtime.memory, a, b.0 + b_at as u32, len)
}

/// The index in the whole array, or -1.
fn find(runtime: &mut Runtime, array: Value, at: i32, byte: i32, len: i32) -> i32 {
    let bytes = runtime.slice(element(runtime, array, at), len as u32);
    let found = bytes.iter().position(|&other| other == byte as u8);
    found.map_or(-1, |index| at + index as i32)
}

/// The collector moves elements by whole words, so no wider alignment would last.
fn is_aligned(runtime: &mut Runtime, array: Value, at: i32, alignment: i32) -> bool {
    matches!(alignment, 1 | 2 | 4) && element(runtime, array, at) & (alignment as u32 - 1) == 0
}

crate::primitives! {
    for System;
    blit(Inspect, Int, Update, Int, Int) -> Unit, Local
        = "caml_blit_bigstring_to_bigstring" | "bigstringaf_blit_to_bigstring";
    blit_in(Read, Int, Update, Int, Int) -> Unit, Local
        = "caml_blit_string_to_bigstring" | "bigstringaf_blit_from_bytes";
    blit_out(Inspect, Int, Write, Int, Int) -> Unit, Local
        = "caml_blit_bigstring_to_string" | "bigstringaf_blit_to_bytes";
    fill(Update, Int, Int, Int) -> Unit, Local = "caml_fill_bigstring";
    compare(Inspect, Int, Inspect, Int, Int) -> Int, Pure
        = "caml_compare_bigstring" | "bigstringaf_memcmp_bigstring";
    compare_string(Inspect, Int, Read, Int, Int) -> Int, Pure = "bigstringaf_memcmp_string";
    find(Inspect, Int, Int, Int) -> Int, Pure = "bigstringaf_memchr";
    is_aligned(Inspect, Int, Int) -> Bool, Pure = "caml_check_alignment_bigstring";
}
