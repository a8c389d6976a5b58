//! Checked views of the `bytes`, position and length that an external is given.
//!
//! They borrow from the external's own copy of the [`Memory`], and so end with its call.

use core::ops::Range;
use ocaml_riot_vm::{Memory, Result, Runtime, Value};

fn range(runtime: &mut Runtime, bytes: Value, position: i32, length: i32) -> Result<Range<usize>> {
    // Ints have 31 bits, so their sum cannot overflow.
    let end = position + length;
    if position < 0 || length < 0 || end as u32 > runtime.string_length(bytes) {
        return Err(runtime.invalid_argument("Riot: the slice is out of bounds"));
    }
    Ok(position as usize..end as usize)
}

/// Bytes to send. They stay in place until the external returns.
pub fn source<'heap>(
    runtime: &mut Runtime,
    memory: &'heap Memory,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<&'heap [u8]> {
    let range = range(runtime, bytes, position, length)?;
    Ok(memory.bytes(bytes).get(range).unwrap_or_default())
}

/// Room for bytes that are received.
///
/// # Safety
/// The external takes no other view of `bytes`.
#[allow(clippy::mut_from_ref)]
pub unsafe fn destination<'heap>(
    runtime: &mut Runtime,
    memory: &'heap Memory,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<&'heap mut [u8]> {
    let range = range(runtime, bytes, position, length)?;
    // SAFETY: the caller's promise.
    let all = unsafe { memory.bytes_mut(bytes) };
    Ok(all.get_mut(range).unwrap_or_default())
}

/// A prefix to send, and then room for what is received.
///
/// # Safety
/// The external takes no other view of `bytes`.
#[allow(clippy::mut_from_ref)]
pub unsafe fn exchange<'heap>(
    runtime: &mut Runtime,
    memory: &'heap Memory,
    prefix: Value,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<(&'heap [u8], &'heap mut [u8])> {
    if prefix == bytes && runtime.string_length(bytes) != 0 {
        return Err(runtime.invalid_argument("Riot: the prefix is also the buffer"));
    }
    // SAFETY: the caller's promise, and the prefix is another block or empty.
    let room = unsafe { destination(runtime, memory, bytes, position, length)? };
    Ok((memory.bytes(prefix), room))
}
