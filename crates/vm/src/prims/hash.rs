//! `Hashtbl.hash`: MurmurHash3 over the first values in breadth-first order.
//!
//! The queue holds blocks, not their fields, so a flat key or a list needs no scratch space.

use super::compare::INFINITY;
use super::{bigarrays, singles};
use crate::block::{kind, tag};
use crate::collector::Custom;
use crate::{Memory, Part, Result, Runtime, System, Value};

/// The most values that are ever looked at.
const MAX_VALUES: u32 = 256;
/// The longest chain of forced lazy values that is followed. One can be a cycle.
const MAX_FORWARDS: u32 = 1000;

#[derive(Clone, Copy)]
pub(super) struct Hasher(pub u32);

impl Hasher {
    #[inline(always)]
    fn mix(self, word: u32) -> Self {
        let word = word
            .wrapping_mul(0xcc9e_2d51)
            .rotate_left(15)
            .wrapping_mul(0x1b87_3593);
        Self(
            (self.0 ^ word)
                .rotate_left(13)
                .wrapping_mul(5)
                .wrapping_add(0xe654_6b64),
        )
    }

    /// [`Self::mix`], where size matters more than speed.
    #[inline(never)]
    pub fn word(self, word: u32) -> Self {
        self.mix(word)
    }

    #[inline(never)]
    pub fn string(mut self, memory: Memory, string: Value) -> Self {
        let len = memory.string_length(string);
        let mut at = string.0;
        while at < string.0 + len {
            self = self.mix(memory.load(at));
            at += 4;
        }
        Self(self.0 ^ len)
    }

    /// All NaNs hash alike, and so do the two zeros.
    #[inline(never)]
    pub fn double(self, bits: u64) -> Self {
        let bits = match bits & (u64::MAX >> 1) {
            0 => 0,
            magnitude if magnitude > INFINITY => INFINITY + 1,
            _ => bits,
        };
        self.word(bits as u32).word((bits >> 32) as u32)
    }

    #[inline(always)]
    pub fn finish(self) -> i32 {
        let hash = (self.0 ^ self.0 >> 16).wrapping_mul(0x85eb_ca6b);
        let hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
        ((hash ^ hash >> 16) & 0x3fff_ffff) as i32
    }
}

fn of_int(_: &mut Runtime, seed: i32, number: i32) -> i32 {
    Hasher(seed as u32).mix(Value::int(number).0).finish()
}

fn of_string(runtime: &mut Runtime, seed: i32, string: Value) -> i32 {
    Hasher(seed as u32).string(runtime.memory, string).finish()
}

/// Hashes at most `leaves` numbers and strings, among at most `values` values.
#[inline(always)]
fn of_any(runtime: &mut Runtime, leaves: i32, values: i32, seed: i32, root: Value) -> Result<i32> {
    let seeded = Hasher(seed as u32);
    let hasher = if leaves <= 0 {
        seeded
    } else if root.is_int() {
        seeded.mix(root.0)
    } else if runtime.tag(root) == tag::STRING {
        seeded.string(runtime.memory, root)
    } else {
        traverse(
            runtime,
            seeded,
            root,
            leaves,
            (values as u32).min(MAX_VALUES) as i32,
        )?
    };
    Ok(hasher.finish())
}

#[inline(always)]
fn traverse(
    runtime: &mut Runtime,
    mut hasher: Hasher,
    mut value: Value,
    mut leaves: i32,
    mut values: i32,
) -> Result<Hasher> {
    let memory = runtime.memory;
    let mut queue = runtime.scratch_top();
    let (mut next, mut end) = (0, 0);
    loop {
        if value.is_int() {
            (hasher, leaves) = (hasher.mix(value.0), leaves - 1);
        } else {
            let header = memory.header(value);
            match header.tag() {
                tag @ ..=tag::LAZY if !runtime.is_continuation(tag) => {
                    hasher = hasher.mix(header.0);
                    if next == end && queue == runtime.scratch_top() {
                        (next, end) = (value.0, value.address_of(header.fields()));
                    } else {
                        memory.init_field(runtime.scratch(1)?, 0, value);
                    }
                }
                tag::STRING => (hasher, leaves) = (hasher.string(memory, value), leaves - 1),
                tag::FORWARD => {
                    value = forced(memory, value);
                    if !memory.has_tag(value, tag::FORWARD) {
                        continue;
                    }
                }
                tag::CUSTOM if runtime.is_of_c(value) => {
                    if let Some(word) = runtime.operate(Custom::Hash, value, value) {
                        (hasher, leaves) = (hasher.word(word as u32), leaves - 1);
                    }
                }
                _ => (hasher, leaves) = opaque(memory, hasher, value, leaves),
            }
        }
        values -= 1;
        if leaves <= 0 || values <= 0 {
            return Ok(hasher);
        }
        while next == end {
            if queue == runtime.scratch_top() {
                return Ok(hasher);
            }
            next = memory.word(queue, 0);
            end = next + 4 * memory.header(Value(next)).fields();
            queue.0 += 4;
        }
        value = Value(memory.load(next));
        next += 4;
    }
}

#[cold]
fn forced(memory: Memory, mut value: Value) -> Value {
    for _ in 0..MAX_FORWARDS {
        if memory.has_tag(value, tag::FORWARD) {
            value = memory.field(value, 0);
        } else {
            break;
        }
    }
    value
}

/// Mixes in a block whose fields are not followed, and counts its leaves off.
#[inline(never)]
fn opaque(memory: Memory, mut hasher: Hasher, block: Value, leaves: i32) -> (Hasher, i32) {
    let word = match memory.tag(block) {
        tag::FLOAT | tag::FLOAT_ARRAY if Part::Numbers.is_linked() => {
            let floats = (memory.header(block).fields() / 2).min(leaves as u32);
            for index in 0..floats {
                hasher = hasher.double(memory.pair(block, 2 * index));
            }
            return (hasher, leaves - floats as i32);
        }
        tag::OBJECT => memory.int(block, 1) as u32,
        tag::CUSTOM => match memory.int(block, 0) {
            _ if !Part::Numbers.is_linked() => 0,
            kind::INT32 | kind::NATIVEINT => memory.int32(block) as u32,
            kind::INT64 => {
                let number = memory.int64(block);
                (number ^ number >> 32) as u32
            }
            kind::SINGLE | kind::SINGLES if Part::Singles.is_linked() => {
                singles::hash(memory, block)
            }
            kind::BIGARRAY if Part::Bigarrays.is_linked() => bigarrays::hash(memory, block),
            _ => 0,
        },
        _ => return (hasher, leaves),
    };
    (hasher.word(word), leaves - 1)
}

crate::primitives! {
    for System;
    of_any(Int, Int, Int, Inspect) -> Int, Pure = "caml_hash" as Hash;
    of_string(Int, Read) -> Int, Pure = "caml_string_hash" as HashString;
    of_int(Int, Int) -> Int, Pure = "ocaml_riot_hash_int" as HashInt;
}
