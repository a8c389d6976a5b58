//! Checked views of the `bytes`, position and length that an external is given.

use core::ops::Range;
use ocaml_riot_vm::{Result, Runtime, Value};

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
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<&'heap [u8]> {
    let range = range(runtime, bytes, position, length)?;
    Ok(runtime.bytes(bytes).get(range).unwrap_or_default())
}

/// Room for bytes that are received.
///
/// # Safety
/// The external takes no other view of `bytes`.
pub unsafe fn destination<'heap>(
    runtime: &mut Runtime,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<&'heap mut [u8]> {
    let range = range(runtime, bytes, position, length)?;
    // SAFETY: the caller's promise.
    let all = unsafe { runtime.bytes_mut(bytes) };
    Ok(all.get_mut(range).unwrap_or_default())
}

/// A prefix to send, and then room for what is received.
///
/// # Safety
/// The external takes no other view of `bytes`.
pub unsafe fn exchange<'heap>(
    runtime: &mut Runtime,
    prefix: Value,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<(&'heap [u8], &'heap mut [u8])> {
    if prefix == bytes && runtime.string_length(bytes) != 0 {
        return Err(runtime.invalid_argument("Riot: the prefix is also the buffer"));
    }
    // SAFETY: the caller's promise, and the prefix is another block or empty.
    let room = unsafe { destination(runtime, bytes, position, length)? };
    Ok((runtime.bytes(prefix), room))
}
