//! Reading and writing channels. See [`streams`](super::streams) for what a channel is.

use super::bigarrays;
use super::streams::{
    CLOSED, EXCEPTION_WORDS, FIRST_FILE, STANDARD_INPUT, Transfer, UNBUFFERED, field,
};
use crate::block::{kind, tag};
use crate::{Memory, Part, Predefined, Result, Runtime, System, Value, Vm, service};

/// A longer line or read costs more calls, but no more memory.
const BUFFER_BYTES: u32 = 63;

/// Room for a channel with its buffer, and for what `with_open_bin` needs until it guards that.
pub(super) const CHANNEL_WORDS: u32 = BUFFER_BYTES / 4 + 48;

fn open_output(runtime: &mut Runtime, descriptor: i32) -> Result<Value> {
    if descriptor < FIRST_FILE {
        return Ok(Value::int(descriptor));
    }
    runtime.block(tag::CUSTOM, [kind::CHANNEL, descriptor, 0].map(Value::int))
}

fn open_input(runtime: &mut Runtime, descriptor: i32) -> Result<Value> {
    let buffer = runtime.alloc_string(BUFFER_BYTES)?;
    let [kind, descriptor, zero] = [kind::CHANNEL, descriptor, 0].map(Value::int);
    runtime.block(
        tag::CUSTOM,
        [kind, descriptor, zero, buffer, zero, zero, buffer, zero],
    )
}

fn buffer_size(_: &mut Runtime, (): ()) -> i32 {
    BUFFER_BYTES as i32
}

fn output<B: System>(
    vm: &mut Vm<B>,
    channel: Value,
    bytes: Value,
    at: i32,
    len: i32,
) -> Result<()> {
    vm.write(channel, vm.slice(bytes.0 + at as u32, len as u32))
}

fn output_bigarray<B: System>(
    vm: &mut Vm<B>,
    channel: Value,
    array: Value,
    at: i32,
    len: i32,
) -> Result<()> {
    output(
        vm,
        channel,
        Value(bigarrays::data(vm.memory, array)),
        at,
        len,
    )
}

fn output_byte<B: System>(vm: &mut Vm<B>, channel: Value, byte: i32) -> Result<()> {
    vm.write(channel, &[byte as u8])
}

fn output_int<B: System>(vm: &mut Vm<B>, channel: Value, number: i32) -> Result<()> {
    vm.write(channel, &number.to_be_bytes())
}

fn flush<B: System>(vm: &mut Vm<B>, channel: Value) -> Result<()> {
    vm.transfer(channel, Transfer::Flush).map(drop)
}

fn close<B: System>(vm: &mut Vm<B>, channel: Value) -> Result<()> {
    let handle = vm.handle(channel);
    vm.set_flag(channel, CLOSED, true);
    discard_input(vm.memory, channel);
    let Ok(Some(handle)) = handle else {
        return Ok(());
    };
    let Err(error) = vm.file_system().and_then(|files| files.close(handle)) else {
        return Ok(());
    };
    // A full arena must not keep the file open, so no room was made for an exception. Nor can any
    // be made now, since that would run this again. The flush in `close_out` has left enough.
    match vm.reserve(EXCEPTION_WORDS) {
        Ok(()) => Err(vm.sys_error(error.message())),
        Err(_) => Err(vm.raise_constant(Predefined::OutOfMemory)),
    }
}

fn set_buffered<B: System>(vm: &mut Vm<B>, channel: Value, is_buffered: bool) -> Result<()> {
    if !is_buffered {
        flush(vm, channel)?;
    }
    vm.set_flag(channel, UNBUFFERED, !is_buffered);
    Ok(())
}

fn is_buffered<B: System>(vm: &mut Vm<B>, channel: Value) -> bool {
    !vm.has_flag(channel, UNBUFFERED)
}

/// Names serve only the stock runtime's warnings.
fn set_name(_: &mut Runtime, _channel: (), _name: ()) {}

/// Only standard input has a text mode, since terminals end their lines in several ways.
fn set_binary<B: System>(vm: &mut Vm<B>, channel: Value, binary: bool) {
    if channel.is_block() && vm.int(channel, field::DESCRIPTOR) == STANDARD_INPUT {
        vm.board.set_binary_input(binary);
    }
}

fn is_binary(_: &mut Runtime, _channel: ()) -> bool {
    true
}

/// What an input channel has buffered.
#[inline(always)]
pub(super) fn unread<'heap>(memory: Memory, channel: Value) -> &'heap [u8] {
    let (next, end) = (
        memory.int(channel, field::NEXT),
        memory.int(channel, field::END),
    );
    memory.slice(
        memory.field(channel, field::BUFFER).0 + next as u32,
        (end - next) as u32,
    )
}

#[inline(always)]
pub(super) fn consume(memory: Memory, channel: Value, count: usize) {
    memory.set_int(
        channel,
        field::NEXT,
        memory.int(channel, field::NEXT) + count as i32,
    );
}

/// Forgets what any channel has buffered, and tells how much that was.
pub(super) fn discard_input(memory: Memory, channel: Value) -> usize {
    let count = buffered(memory, channel);
    if count > 0 {
        consume(memory, channel, count);
    }
    count
}

/// How many bytes any channel has read ahead.
pub(super) fn buffered(memory: Memory, channel: Value) -> usize {
    let is_input = channel.is_block() && memory.size(channel) > field::BUFFER;
    if is_input {
        unread(memory, channel).len()
    } else {
        0
    }
}

/// Moves the unread bytes to the start of `buffer`, which becomes the channel's.
#[inline(never)]
pub(super) fn use_buffer(runtime: &mut Runtime, channel: Value, buffer: Value) {
    let unread = unread(runtime.memory, channel);
    // The move may overwrite the slice, which must not be used after it.
    let (from, len) = (runtime.address(unread.as_ptr()), unread.len() as u32);
    runtime.move_bytes(from, buffer.0, len);
    runtime.set_field(channel, field::BUFFER, buffer);
    runtime.set_int(channel, field::NEXT, 0);
    runtime.set_int(channel, field::END, len as i32);
}

/// Waits for more bytes. Gives false at the end of input, and when the buffer is full.
#[inline(never)]
pub(super) fn refill<B: System>(vm: &mut Vm<B>, channel: Value) -> Result<bool> {
    let kept = unread(vm.memory, channel).len() as u32;
    let buffer = vm.field(
        channel,
        if kept == 0 {
            field::OWN_BUFFER
        } else {
            field::BUFFER
        },
    );
    use_buffer(vm, channel, buffer);
    let count = read(
        vm,
        channel,
        buffer.0 + kept,
        vm.string_length(buffer) - kept,
    )?;
    vm.set_int(channel, field::END, (kept + count) as i32);
    Ok(count > 0)
}

#[inline(never)]
fn read<B: System>(vm: &mut Vm<B>, channel: Value, to: u32, len: u32) -> Result<u32> {
    if len == 0 {
        return Ok(0);
    }
    if Part::SharedInput.is_linked()
        && let Some(take_held) = vm.streams.take_held
        && let Some(byte) = take_held(vm, channel)
    {
        vm.store_unaligned(to, byte);
        return Ok(1);
    }
    // SAFETY: the callers pass writable bytes, of which they hold no slice.
    let buffer = unsafe { vm.slice_mut(to, len) };
    // The count is the board's word, and later copies rely on it.
    Ok(vm.transfer(channel, Transfer::Read(buffer))?.min(len))
}

fn input<B: System>(
    vm: &mut Vm<B>,
    channel: Value,
    bytes: Value,
    at: i32,
    len: i32,
) -> Result<i32> {
    let (to, len) = (bytes.0 + at as u32, len as u32);
    if unread(vm.memory, channel).is_empty() {
        if !(1..BUFFER_BYTES).contains(&len) {
            return Ok(read(vm, channel, to, len)? as i32);
        }
        refill(vm, channel)?;
    }
    let unread = unread(vm.memory, channel);
    let count = len.min(unread.len() as u32);
    vm.move_bytes(vm.address(unread.as_ptr()), to, count);
    consume(vm.memory, channel, count as usize);
    Ok(count as i32)
}

fn input_bigarray<B: System>(
    vm: &mut Vm<B>,
    channel: Value,
    array: Value,
    at: i32,
    len: i32,
) -> Result<i32> {
    input(
        vm,
        channel,
        Value(bigarrays::data(vm.memory, array)),
        at,
        len,
    )
}

#[inline(always)]
fn take<B: System, const N: usize>(vm: &mut Vm<B>, channel: Value) -> Result<[u8; N]> {
    loop {
        if let Some(&bytes) = unread(vm.memory, channel).first_chunk() {
            consume(vm.memory, channel, N);
            return Ok(bytes);
        }
        if !refill(vm, channel)? {
            consume(vm.memory, channel, unread(vm.memory, channel).len());
            return Err(vm.raise_constant(Predefined::EndOfFile));
        }
    }
}

fn input_byte<B: System>(vm: &mut Vm<B>, channel: Value) -> Result<i32> {
    Ok(u8::from_be_bytes(take(vm, channel)?).into())
}

fn input_int<B: System>(vm: &mut Vm<B>, channel: Value) -> Result<i32> {
    take(vm, channel).map(i32::from_be_bytes)
}

/// The length of the next line with its newline, or else minus what could be buffered of it.
fn scan_line<B: System>(vm: &mut Vm<B>, channel: Value) -> Result<i32> {
    loop {
        let unread = unread(vm.memory, channel);
        if let Some(newline) = unread.iter().position(|&byte| byte == b'\n') {
            return Ok(newline as i32 + 1);
        }
        let len = unread.len() as i32;
        if !refill(vm, channel)? {
            return Ok(-len);
        }
    }
}

crate::primitives! {
    for System;
    open_output(Int) -> Any, Pure = "caml_ml_open_descriptor_out";
    open_input(Int) -> Any, Pure = "caml_ml_open_descriptor_in" as OpenInput;
    buffer_size(Unit) -> Int, Pure = "caml_sys_io_buffer_size";
    output(Inspect, Read, Int, Int) -> Unit, World = "caml_ml_output" | "caml_ml_output_bytes" as RaiseNothing;
    output_bigarray(Inspect, Inspect, Int, Int) -> Unit, World = "caml_ml_output_bigarray";
    output_byte(Inspect, Int) -> Unit, World = "caml_ml_output_char" as RaiseNothing;
    output_int(Inspect, Int) -> Unit, World = "caml_ml_output_int" as RaiseNothing;
    flush(Inspect) -> Unit, World = "caml_ml_flush" as RaiseNothing;
    close(Update) -> Unit, World = "caml_ml_close_channel" as Needs(Routes);
    set_buffered(Update, Bool) -> Unit, World = "caml_ml_set_buffered" as Needs(Routes);
    is_buffered(Inspect) -> Bool, World = "caml_ml_is_buffered";
    set_name(Unit, Unit) -> Unit, Pure = "caml_ml_set_channel_name";
    set_binary(Inspect, Bool) -> Unit, World = "caml_ml_set_binary_mode";
    is_binary(Unit) -> Bool, Pure = "caml_ml_is_binary_mode";
    input(Update, Write, Int, Int) -> Int, World = "caml_ml_input", needs service::STDIN;
    input_bigarray(Update, Update, Int, Int) -> Int, World = "caml_ml_input_bigarray", needs service::STDIN;
    input_byte(Update) -> Int, World = "caml_ml_input_char", needs service::STDIN;
    input_int(Update) -> Int, World = "caml_ml_input_int", needs service::STDIN;
    scan_line(Update) -> Int, World = "caml_ml_input_scan_line", needs service::STDIN;
}
