//! `Digest`'s MD5 and BLAKE2b, and the generator behind `Random` in OCaml 5.

use super::bigarrays;
use super::channels::{consume, refill, unread};
use crate::block::tag;
use crate::{Memory, Predefined, Result, Runtime, System, Value, Vm, service};
use blake2b_simd::{KEYBYTES, OUTBYTES, Params, State};
use md5::{Digest, Md5};

fn part(memory: &Memory, string: Value, at: i32, len: i32) -> &[u8] {
    memory.slice(string.0 + at as u32, len as u32)
}

fn md5_of_string(runtime: &mut Runtime, string: Value, at: i32, len: i32) -> Result<Value> {
    runtime.string(&Md5::digest(part(&runtime.memory, string, at, len)))
}

/// Reads `len` bytes, or all there are if that is negative.
fn md5_of_channel<B: System>(vm: &mut Vm<B>, channel: Value, len: i32) -> Result<Value> {
    // Nothing may ask for a collection once input is consumed, not even an error in reading.
    vm.reserve(32)?;
    let mut state = Md5::new();
    let mut left = usize::try_from(len).ok();
    while left != Some(0) {
        if unread(vm.memory, channel).is_empty() && !refill(vm, channel)? {
            match left {
                Some(_) => return Err(vm.raise_constant(Predefined::EndOfFile)),
                None => break,
            }
        }
        let unread = unread(vm.memory, channel);
        let taken = left.and_then(|left| unread.get(..left)).unwrap_or(unread);
        state.update(taken);
        consume(vm.memory, channel, taken.len());
        left = left.map(|left| left - taken.len());
    }
    vm.string(&state.finalize())
}

fn blake2_start(memory: Memory, digest_len: i32, key: Value) -> State {
    let key = memory.bytes(key);
    let mut params = Params::new();
    params.hash_length((digest_len as usize).clamp(1, OUTBYTES));
    params.key(key.get(..KEYBYTES).unwrap_or(key)).to_state()
}

fn blake2(
    runtime: &mut Runtime,
    digest_len: i32,
    key: Value,
    string: Value,
    at: i32,
    len: i32,
) -> Result<Value> {
    let mut state = blake2_start(runtime.memory, digest_len, key);
    state.update(part(&runtime.memory, string, at, len));
    runtime.string(state.finalize().as_bytes())
}

/// A state in a block has this machine's layout, so it is never made at build time.
fn store_state(memory: Memory, block: Value, state: State) {
    let place = memory.pointer::<State>(block.0);
    // SAFETY: `blake2_create` made the block large enough, and a `State` is plain data.
    unsafe { place.write_unaligned(state) };
    // That leaves the state's padding undefined, and the collector reads every word that it moves.
    // SAFETY: the assembly is a comment. The compiler must assume that it has written the padding.
    #[cfg(not(miri))]
    unsafe {
        core::arch::asm!("/* {0} */", in(reg) place, options(nostack, preserves_flags))
    };
    // Miri runs no assembly. On x86-64 the padding follows 213 bytes of fields.
    #[cfg(miri)]
    (213..size_of::<State>() as u32).for_each(|at| memory.store_unaligned(block.0 + at, 0_u8));
}

fn load_state(memory: Memory, block: Value) -> State {
    // SAFETY: by the program's typing, `store_state` has filled the block.
    unsafe { memory.pointer::<State>(block.0).read_unaligned() }
}

fn blake2_create(runtime: &mut Runtime, digest_len: i32, key: Value) -> Result<Value> {
    let block = runtime.alloc(tag::ABSTRACT, size_of::<State>().div_ceil(4) as u32)?;
    store_state(
        runtime.memory,
        block,
        blake2_start(runtime.memory, digest_len, key),
    );
    Ok(block)
}

fn blake2_update(runtime: &mut Runtime, block: Value, bytes: Value, at: i32, len: i32) {
    let mut state = load_state(runtime.memory, block);
    state.update(part(&runtime.memory, bytes, at, len));
    store_state(runtime.memory, block, state);
}

fn blake2_finish(runtime: &mut Runtime, block: Value, _digest_len: ()) -> Result<Value> {
    runtime.string(load_state(runtime.memory, block).finalize().as_bytes())
}

/// One step of L64X128MixRandom (Steele and Vigna), whose state is a bigarray of four `int64`s:
/// the increment and state of a linear congruential generator, then those of xoroshiro128.
fn next_random(runtime: &mut Runtime, state: Value) -> i64 {
    let state = Value(bigarrays::data(runtime.memory, state));
    let word = |index: u32| runtime.pair(state, 2 * index);
    let (increment, linear, x, y) = (word(0), word(1), word(2), word(3));
    runtime.set_pair(
        state,
        2,
        linear
            .wrapping_mul(0xd134_2543_de82_ef95)
            .wrapping_add(increment),
    );
    let y = x ^ y;
    runtime.set_pair(state, 4, x.rotate_left(24) ^ y ^ y << 16);
    runtime.set_pair(state, 6, y.rotate_left(37));
    let stir = |z: u64| (z ^ z >> 32).wrapping_mul(0xdaba_0b6e_b093_22e3);
    let mixed = stir(stir(linear.wrapping_add(x)));
    (mixed ^ mixed >> 32) as i64
}

crate::primitives! {
    for System;
    md5_of_string(Read, Int, Int) -> String, Pure = "caml_md5_string" | "caml_md5_bytes";
    md5_of_channel(Update, Int) -> String, World = "caml_md5_chan", needs service::STDIN;
    blake2(Int, Read, Read, Int, Int) -> String, Pure = "caml_blake2_string" | "caml_blake2_bytes";
    blake2_create(Int, Read) -> Any, World = "caml_blake2_create";
    blake2_update(Write, Read, Int, Int) -> Unit, World = "caml_blake2_update";
    blake2_finish(Read, Unit) -> String, World = "caml_blake2_final";
    next_random(Update) -> Int64, Local = "caml_lxm_next";
}
