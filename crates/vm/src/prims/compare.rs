//! Polymorphic comparison.
//!
//! The fields still to be compared are a range in registers. Entering a block saves the rest of
//! that range in scratch space, unless it is empty, so a list needs no space at all.

use super::{bigarrays, singles, strings};
use crate::block::{kind, tag};
use crate::collector::Custom;
use crate::{Header, Memory, Part, Result, Runtime, System, Value};

/// What a comparison gives when it meets a NaN and is not total. Other orders are above this.
pub(super) const UNORDERED: i32 = i32::MIN;

/// The bits of a double's infinity.
pub(super) const INFINITY: u64 = 0x7ff << 52;

#[inline(always)]
fn is_finite(bits: u64) -> bool {
    ((bits >> 32) as u32) << 1 < ((INFINITY >> 32) as u32) << 1
}

/// Orders floats by their bits, so that comparing links no floating-point code. Narrower floats
/// come shifted up to the sign bit, with their `infinity`. In a total order NaN is the least.
#[inline(never)]
pub(super) fn float_order(a: u64, b: u64, infinity: u64, total: bool) -> i32 {
    let key = |bits: u64| match bits & (u64::MAX >> 1) {
        magnitude if magnitude > infinity => i64::MIN,
        magnitude if magnitude == bits => magnitude as i64,
        magnitude => -(magnitude as i64),
    };
    let (a, b) = (key(a), key(b));
    if !total && (a == i64::MIN || b == i64::MIN) {
        UNORDERED
    } else {
        a.cmp(&b) as i32
    }
}

/// Negative, zero or positive as `a` is below, equal to or above `b`, or [`UNORDERED`].
#[inline(always)]
fn order(runtime: &mut Runtime, a: Value, b: Value, total: bool) -> Result<i32> {
    if a.0 & b.0 & 1 != 0 {
        return Ok(a.as_int() - b.as_int());
    }
    order_of_blocks(runtime, a, b, total)
}

#[inline(never)]
fn order_of_blocks(runtime: &mut Runtime, mut a: Value, mut b: Value, total: bool) -> Result<i32> {
    let memory = runtime.memory;
    let bottom = runtime.floor;
    let (mut a_next, mut b_next, mut a_end) = (0, 0, 0);
    loop {
        runtime.step()?;
        match visit(runtime, a, b, total)? {
            Step::Decided(0) => {}
            Step::Decided(order) => return Ok(order),
            Step::Compare(next_a, next_b) => {
                (a, b) = (next_a, next_b);
                continue;
            }
            Step::Descend(fields) => {
                if a_next != a_end {
                    let saved = runtime.scratch(3)?;
                    memory.set_word(saved, 0, a_next);
                    memory.set_word(saved, 1, b_next);
                    memory.set_word(saved, 2, a_end);
                }
                (a_next, b_next, a_end) = (a.0, b.0, a.address_of(fields));
            }
        }
        loop {
            if a_next == a_end {
                if runtime.floor == bottom {
                    return Ok(0);
                }
                let saved = runtime.release_scratch(3);
                (a_next, b_next) = (memory.word(saved, 0), memory.word(saved, 1));
                a_end = memory.word(saved, 2);
            }
            (a, b) = (Value(memory.load(a_next)), Value(memory.load(b_next)));
            (a_next, b_next) = (a_next + 4, b_next + 4);
            if a != b || a.is_block() {
                break;
            }
        }
    }
}

enum Step {
    Decided(i32),
    /// These stand for the two values.
    Compare(Value, Value),
    /// Both have this many fields, which decide.
    Descend(u32),
}

#[inline(always)]
fn visit(runtime: &mut Runtime, a: Value, b: Value, total: bool) -> Result<Step> {
    let memory = runtime.memory;
    // Only a total order may skip a block that both sides share: it could hold a NaN.
    if a == b && total {
        return Ok(Step::Decided(0));
    }
    if (a.0 | b.0) & 1 == 0 {
        let (a_header, b_header) = (memory.header(a), memory.header(b));
        let tag = a_header.tag();
        if a_header == b_header && tag <= tag::FORCING {
            return Ok(Step::Descend(a_header.fields()));
        }
        if Part::Numbers.is_linked()
            && a_header == b_header
            && is_same_number(memory, a, b, a_header)
        {
            return Ok(Step::Decided(0));
        }
        if tag == b_header.tag() && tag != tag::FORWARD {
            return Ok(if tag == tag::STRING {
                Step::Decided(strings::order(memory, a, b))
            } else if tag > tag::LAZY || runtime.is_continuation(tag) {
                Step::Decided(order_of_opaque(runtime, a, b, total)?)
            } else if a_header == b_header {
                Step::Descend(a_header.fields())
            } else {
                Step::Decided(a_header.fields() as i32 - b_header.fields() as i32)
            });
        }
    } else if a.0 & b.0 & 1 != 0 {
        return Ok(Step::Decided(a.as_int() - b.as_int()));
    }
    // An int sorts before every tag.
    let rank = |value: Value| {
        if value.is_int() {
            -1
        } else {
            i32::from(memory.tag(value))
        }
    };
    Ok(match (rank(a), rank(b)) {
        (FORWARD, _) => Step::Compare(memory.field(a, 0), b),
        (_, FORWARD) => Step::Compare(a, memory.field(b, 0)),
        (a_rank, b_rank) => Step::Decided(a_rank - b_rank),
    })
}

/// A shortcut for equal boxed floats and `int32`s, which have the same header. It may miss some.
#[inline(always)]
fn is_same_number(memory: Memory, a: Value, b: Value, header: Header) -> bool {
    let is_number = match header.tag() {
        tag::FLOAT => is_finite(memory.pair(a, 0)),
        tag::CUSTOM => memory.field(a, 0) == Value::int(kind::INT32),
        _ => false,
    };
    is_number && memory.pair(a, 0) == memory.pair(b, 0)
}

const FORWARD: i32 = tag::FORWARD as i32;

/// Orders two blocks of one tag that are neither strings nor made of comparable fields.
#[inline(never)]
fn order_of_opaque(runtime: &mut Runtime, a: Value, b: Value, total: bool) -> Result<i32> {
    let memory = runtime.memory;
    let message = match memory.tag(a) {
        tag::OBJECT => return Ok(memory.int(a, 1) - memory.int(b, 1)),
        tag::FLOAT | tag::FLOAT_ARRAY if Part::Numbers.is_linked() => {
            let words = memory.header(a).fields();
            if words != memory.header(b).fields() {
                return Ok(words as i32 - memory.header(b).fields() as i32);
            }
            let (mut a, mut b, end) = (a, b, a.address_of(words));
            while a.0 != end {
                let (x, y) = (memory.pair(a, 0), memory.pair(b, 0));
                (a.0, b.0) = (a.0 + 8, b.0 + 8);
                if x != y || !is_finite(x) {
                    match float_order(x, y, INFINITY, total) {
                        0 => {}
                        order => return Ok(order),
                    }
                }
            }
            return Ok(0);
        }
        tag::CUSTOM if runtime.is_of_c(a) && runtime.is_of_c(b) => {
            match runtime.operate(Custom::Compare, a, b) {
                Some(order) => return Ok(order.signum()),
                None => "compare: abstract value",
            }
        }
        tag::CUSTOM => return Ok(order_of_custom(memory, a, b, total)),
        tag::CLOSURE => "compare: functional value",
        tag::CONTINUATION => "compare: continuation value",
        _ => "compare: abstract value",
    };
    Err(runtime.invalid_argument(message))
}

#[inline(always)]
fn order_of_custom(memory: Memory, a: Value, b: Value, total: bool) -> i32 {
    match memory.int(a, 0) {
        kind if kind != memory.int(b, 0) => kind - memory.int(b, 0),
        _ if !Part::Numbers.is_linked() => a.0.cmp(&b.0) as i32,
        kind::INT32 | kind::NATIVEINT => memory.int32(a).cmp(&memory.int32(b)) as i32,
        kind::INT64 => memory.int64(a).cmp(&memory.int64(b)) as i32,
        kind::SINGLE | kind::SINGLES if Part::Singles.is_linked() => {
            singles::order(memory, a, b, total)
        }
        kind::BIGARRAY if Part::Bigarrays.is_linked() => bigarrays::order(memory, a, b, total),
        // The collector keeps blocks in order, so this stays true.
        _ => a.0.cmp(&b.0) as i32,
    }
}

fn compare(runtime: &mut Runtime, a: Value, b: Value) -> Result<i32> {
    Ok(order(runtime, a, b, true)?.signum())
}

fn equal(runtime: &mut Runtime, a: Value, b: Value) -> Result<bool> {
    Ok(order(runtime, a, b, false)? == 0)
}

fn not_equal(runtime: &mut Runtime, a: Value, b: Value) -> Result<bool> {
    Ok(order(runtime, a, b, false)? != 0)
}

fn greater(runtime: &mut Runtime, a: Value, b: Value) -> Result<bool> {
    Ok(order(runtime, a, b, false)? > 0)
}

fn greater_or_equal(runtime: &mut Runtime, a: Value, b: Value) -> Result<bool> {
    Ok(order(runtime, a, b, false)? >= 0)
}

fn less(runtime: &mut Runtime, a: Value, b: Value) -> Result<bool> {
    greater(runtime, b, a)
}

fn less_or_equal(runtime: &mut Runtime, a: Value, b: Value) -> Result<bool> {
    greater_or_equal(runtime, b, a)
}

crate::primitives! {
    for System;
    compare(Inspect, Inspect) -> Int, Local = "caml_compare" as Compare(Order);
    equal(Inspect, Inspect) -> Bool, Local = "caml_equal" as Compare(Equal);
    not_equal(Inspect, Inspect) -> Bool, Local = "caml_notequal" as Compare(NotEqual);
    less(Inspect, Inspect) -> Bool, Local = "caml_lessthan" as Compare(Less);
    less_or_equal(Inspect, Inspect) -> Bool, Local = "caml_lessequal" as Compare(LessOrEqual);
    greater(Inspect, Inspect) -> Bool, Local = "caml_greaterthan" as Compare(Greater);
    greater_or_equal(Inspect, Inspect) -> Bool, Local = "caml_greaterequal" as Compare(GreaterOrEqual);
}
