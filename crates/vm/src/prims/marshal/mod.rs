//! `Marshal`, in the stock format. Functions cannot be written, and compression cannot be read.

mod decode;
mod encode;
mod fields;
pub mod format;
mod input;
mod walk;

use super::channels::{consume, refill, unread, use_buffer};
use super::streams::field;
use crate::block::tag;
use crate::{Header, Memory, Predefined, Result, Runtime, System, Value, Vm, service};
use decode::Preface;
use format::HEADER_BYTES;
use walk::Walk;

fn to_string(runtime: &mut Runtime, value: Value, flags: Value) -> Result<Value> {
    let message = encode::message(runtime, value, flags)?;
    runtime.string_from_gap(message.start, message.end - message.start)
}

fn to_buffer(
    runtime: &mut Runtime,
    buffer: Value,
    at: i32,
    capacity: i32,
    value: Value,
    flags: Value,
) -> Result<i32> {
    let message = encode::message(runtime, value, flags)?;
    let len = message.end - message.start;
    if len > capacity as u32 {
        return Err(runtime.failure("Marshal.to_buffer: buffer overflow"));
    }
    runtime.move_bytes(message.start, buffer.0 + at as u32, len);
    Ok(len as i32)
}

fn to_channel<B: System>(vm: &mut Vm<B>, channel: Value, value: Value, flags: Value) -> Result<()> {
    let message = encode::message(vm, value, flags)?;
    // An error in writing allocates, which must not be over the message.
    vm.scratch((message.end - message.start).div_ceil(4))?;
    vm.write(
        channel,
        vm.slice(message.start, message.end - message.start),
    )
}

fn rest(memory: &Memory, bytes: Value, at: i32) -> &[u8] {
    memory.bytes(bytes).get(at as usize..).unwrap_or_default()
}

fn preface(runtime: &mut Runtime, bytes: &[u8], caller: &[u8]) -> Result<Preface> {
    Preface::parse(bytes).map_err(|cause| runtime.raise_about(Predefined::Failure, caller, cause))
}

fn data_size(runtime: &mut Runtime, bytes: Value, at: i32) -> Result<i32> {
    let memory = runtime.memory;
    let len = preface(runtime, rest(&memory, bytes, at), b"Marshal.data_size")?.len;
    // From OCaml 5.1, the Stdlib counts the header's last four bytes as data.
    Ok((len - HEADER_BYTES) as i32 + if runtime.is_at_least(501) { 4 } else { 0 })
}

fn from_bytes(runtime: &mut Runtime, bytes: Value, at: i32) -> Result<Value> {
    const CALLER: &[u8] = b"input_val_from_string";
    let memory = runtime.memory;
    let bytes = rest(&memory, bytes, at);
    let len = preface(runtime, bytes, CALLER)?.len;
    let message = bytes
        .get(..len)
        .ok_or_else(|| runtime.failure("input_val_from_string: bad length"))?;
    let caller = if runtime.is_at_least(503) {
        CALLER
    } else {
        b"input_value"
    };
    decode::value(runtime, message)?
        .map_err(|cause| runtime.raise_about(Predefined::Failure, caller, cause))
}

/// Buffers `len` bytes, or all that there are. The buffer grows only as bytes arrive, so a forged
/// length takes no memory.
fn buffer<'heap, B: System>(
    vm: &mut Vm<B>,
    channel: Value,
    len: usize,
) -> Result<Option<&'heap [u8]>> {
    loop {
        let unread = unread(vm.memory, channel);
        if let Some(bytes) = unread.get(..len) {
            return Ok(Some(bytes));
        }
        if unread.len() == vm.bytes(vm.field(channel, field::BUFFER)).len() {
            let larger = vm.alloc_string(len.min(2 * unread.len()) as u32)?;
            use_buffer(vm, channel, larger);
        }
        if !refill(vm, channel)? {
            return Ok(None);
        }
    }
}

/// Nothing is consumed until nothing more is allocated, so that a collection loses no input.
fn from_channel<B: System>(vm: &mut Vm<B>, channel: Value) -> Result<Value> {
    const TRUNCATED: &str = "truncated object";
    let (outcome, len) = match buffer(vm, channel, HEADER_BYTES)?.map(Preface::parse) {
        None if unread(vm.memory, channel).is_empty() => {
            return Err(vm.raise_constant(Predefined::EndOfFile));
        }
        None => (Err(TRUNCATED), usize::MAX),
        Some(Err(cause)) => (Err(cause), HEADER_BYTES),
        Some(Ok(Preface { len, .. })) => match buffer(vm, channel, len)? {
            Some(message) => (decode::value(vm, message)?, len),
            None => (Err(TRUNCATED), len),
        },
    };
    if let Err(cause) = outcome {
        vm.reserve(cause.len() as u32 / 4 + 10)?;
    }
    consume(
        vm.memory,
        channel,
        len.min(unread(vm.memory, channel).len()),
    );
    if unread(vm.memory, channel).is_empty() {
        let own = vm.field(channel, field::OWN_BUFFER);
        use_buffer(vm, channel, own);
    }
    outcome.map_err(|cause| vm.raise_about(Predefined::Failure, b"input_value", cause))
}

fn reachable_words(runtime: &mut Runtime, root: Value) -> Result<i32> {
    Walk::run(runtime, true, |runtime, walk| {
        let (mut next, mut words) = (Some(root), 0);
        while let Some(value) = next {
            let header = if value.is_block() {
                runtime.header(value)
            } else {
                Header(0)
            };
            if header.words() > 0 && walk.visit(runtime, value, header)?.is_none() {
                words += header.words() + 1;
                if header.tag() < tag::ABSTRACT && !runtime.is_continuation(header.tag()) {
                    let first = u32::from(header.tag() == tag::CLOSURE);
                    walk.descend(runtime, value, first..header.fields())?;
                }
            }
            next = walk.next(runtime);
        }
        Ok(words as i32)
    })
}

crate::primitives! {
    for System;
    to_string(Serialise, Inspect) -> String, Local = "caml_output_value_to_string" | "caml_output_value_to_bytes";
    to_buffer(Write, Int, Int, Serialise, Inspect) -> Int, Local = "caml_output_value_to_buffer";
    to_channel(Inspect, Serialise, Inspect) -> Unit, World = "caml_output_value";
    data_size(Read, Int) -> Int, Local = "caml_marshal_data_size";
    from_bytes(Read, Int) -> Any, Local = "caml_input_value_from_bytes" | "caml_input_value_from_string" as Needs(Bigarrays) and Needs(Singles);
    from_channel(Update) -> Any, World = "caml_input_value" as Needs(Bigarrays) and Needs(Singles), needs service::STDIN;
    reachable_words(Serialise) -> Int, Local = "caml_obj_reachable_words";
}
