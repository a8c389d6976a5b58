//! Operations that read, check and write blocks.

use super::Fault;
use super::arithmetic::{retag, untag};
use crate::{Memory, Runtime, Value, tag};

/// The address of the element at a tagged index, for elements of `1 << shift` bytes.
#[inline(always)]
fn element(block: u32, index: u32, shift: u32) -> u32 {
    match shift {
        0 => block.wrapping_add(untag(index)),
        _ => block.wrapping_add(index.wrapping_sub(1) << (shift - 1)),
    }
}

#[inline(always)]
fn is_float_array(memory: Memory, array: u32) -> bool {
    memory.tag(Value(array)) == tag::FLOAT_ARRAY
}

#[inline(always)]
fn within(index: u32, count: u32) -> Result<u32, Fault> {
    if untag(index) < count {
        Ok(index)
    } else {
        Err(Fault::OutOfBounds)
    }
}

/// The number of fields of a block that is no string.
#[inline(always)]
pub fn size(memory: Memory, block: u32) -> u32 {
    retag(memory.header(Value(block)).fields())
}

/// The length of an array that may hold floats; for any other block, `Obj.size`.
#[inline(always)]
pub fn array_length(memory: Memory, array: u32) -> u32 {
    retag(memory.size(Value(array)) >> u32::from(is_float_array(memory, array)))
}

#[inline(always)]
pub fn string_length(memory: Memory, string: u32) -> u32 {
    // The header counts one byte more. The top bit of a string's tag is set, and becomes the int's tag bit.
    (memory.header(Value(string)).0 >> 7).wrapping_sub(2)
}

#[inline(always)]
pub fn unbox_float(memory: Memory, boxed: u32) -> u64 {
    memory.pair(Value(boxed), 0)
}

/// The content of an `int32`, a `nativeint` or a boxed single.
#[inline(always)]
pub fn unbox32(memory: Memory, boxed: u32) -> u32 {
    memory.int32(Value(boxed)) as u32
}

#[inline(always)]
pub fn unbox64(memory: Memory, boxed: u32) -> u64 {
    memory.int64(Value(boxed)) as u64
}

/// An object's public method, or 0 if it has none of that label. Its table holds the number of
/// these, a word that is not used here, and each method followed by its label, in ascending order.
#[inline(always)]
pub fn method(memory: Memory, object: u32, label: u32) -> u32 {
    let table = memory.load(object);
    let (mut first, mut count) = (table.wrapping_add(8), untag(memory.load(table)));
    while count != 0 {
        let half = count / 2;
        let middle = first.wrapping_add(half.wrapping_mul(8));
        let found = memory.load(middle.wrapping_add(4));
        if found == label {
            return memory.load(middle);
        }
        if (found as i32) < label as i32 {
            (first, count) = (middle.wrapping_add(8), (count - 1) / 2);
        } else {
            count = half;
        }
    }
    Value::UNIT.bits()
}

#[inline(always)]
pub fn block_tag(memory: Memory, block: u32) -> u32 {
    retag(memory.tag(Value(block)).into())
}

/// `Obj.tag`, which is 1000 for an int.
#[inline(always)]
pub fn any_tag(memory: Memory, value: u32) -> u32 {
    if Value(value).is_int() {
        retag(1000)
    } else {
        block_tag(memory, value)
    }
}

#[inline(always)]
pub fn field(memory: Memory, block: u32, index: u32) -> u32 {
    memory.load(element(block, index, 2))
}

#[inline(always)]
pub fn float_field(memory: Memory, block: u32, index: u32) -> u64 {
    memory.pair(Value(element(block, index, 3)), 0)
}

/// An element of a block of singles, which come after its kind.
#[inline(always)]
pub fn single_field(memory: Memory, block: u32, index: u32) -> u32 {
    memory.word(Value(element(block, index, 2)), 1)
}

#[inline(always)]
pub fn get8(memory: Memory, string: u32, index: u32) -> u32 {
    retag(
        memory
            .load_unaligned::<u8>(element(string, index, 0))
            .into(),
    )
}

#[inline(always)]
pub fn get16(memory: Memory, string: u32, index: u32) -> u32 {
    retag(
        memory
            .load_unaligned::<u16>(element(string, index, 0))
            .into(),
    )
}

#[inline(always)]
pub fn get32(memory: Memory, string: u32, index: u32) -> u32 {
    memory.load_unaligned(element(string, index, 0))
}

#[inline(always)]
pub fn get64(memory: Memory, string: u32, index: u32) -> u64 {
    memory.load_unaligned(element(string, index, 0))
}

#[inline(always)]
pub fn field_bound(memory: Memory, array: u32, index: u32) -> Result<u32, Fault> {
    // That is twice the number of fields, which a tagged index is below just if the index is.
    if index < memory.header(Value(array)).0 >> 9 {
        Ok(index)
    } else {
        Err(Fault::OutOfBounds)
    }
}

#[inline(always)]
pub fn float_bound(memory: Memory, array: u32, index: u32) -> Result<u32, Fault> {
    within(index, memory.header(Value(array)).fields() / 2)
}

#[inline(always)]
pub fn single_bound(memory: Memory, array: u32, index: u32) -> Result<u32, Fault> {
    // That is twice the number of singles, which a tagged index is below just if the index is.
    if index < (memory.header(Value(array)).0 >> 9).wrapping_sub(2) {
        Ok(index)
    } else {
        Err(Fault::OutOfBounds)
    }
}

/// Checks an index into an array that may hold floats.
#[inline(always)]
pub fn any_bound(memory: Memory, array: u32, index: u32) -> Result<u32, Fault> {
    within(index, untag(array_length(memory, array)))
}

#[inline(always)]
pub fn byte_bound(memory: Memory, string: u32, index: u32) -> Result<u32, Fault> {
    if index < string_length(memory, string) {
        Ok(index)
    } else {
        Err(Fault::OutOfBounds)
    }
}

/// Checks that a string has bytes at `index` and at `index + extra`.
#[inline(always)]
pub fn span_bound(memory: Memory, string: u32, index: u32, extra: u32) -> Result<u32, Fault> {
    byte_bound(memory, string, super::arithmetic::add(index, extra))?;
    byte_bound(memory, string, index)
}

#[inline(always)]
pub fn set_field(runtime: &mut Runtime, block: u32, index: u32, value: u32) {
    runtime.set_field(Value(element(block, index, 2)), 0, Value(value));
}

/// Sets a field without the write barrier: the value is in no heap block, or the field is not.
#[inline(always)]
pub fn store_field(runtime: &mut Runtime, block: u32, index: u32, value: u32) {
    runtime.store(element(block, index, 2), value);
}

#[inline(always)]
pub fn set_float_field(runtime: &mut Runtime, block: u32, index: u32, bits: u64) {
    runtime.set_pair(Value(element(block, index, 3)), 0, bits);
}

#[inline(always)]
pub fn set_single_field(runtime: &mut Runtime, block: u32, index: u32, bits: u32) {
    runtime.set_word(Value(element(block, index, 2)), 1, bits);
}

/// Sets an element of an array that may hold floats.
#[inline(always)]
pub fn set_any(runtime: &mut Runtime, array: u32, index: u32, value: u32) {
    if is_float_array(runtime.memory, array) {
        set_float_field(runtime, array, index, unbox_float(runtime.memory, value));
    } else {
        set_field(runtime, array, index, value);
    }
}

#[inline(always)]
pub fn set8(runtime: &mut Runtime, bytes: u32, index: u32, int: u32) {
    runtime.store_unaligned(element(bytes, index, 0), untag(int) as u8);
}

#[inline(always)]
pub fn set16(runtime: &mut Runtime, bytes: u32, index: u32, int: u32) {
    runtime.store_unaligned(element(bytes, index, 0), untag(int) as u16);
}

#[inline(always)]
pub fn set32(runtime: &mut Runtime, bytes: u32, index: u32, bits: u32) {
    runtime.store_unaligned(element(bytes, index, 0), bits);
}

#[inline(always)]
pub fn set64(runtime: &mut Runtime, bytes: u32, index: u32, bits: u64) {
    runtime.store_unaligned(element(bytes, index, 0), bits);
}

/// An element of an array that may hold floats, which it then boxes.
#[inline(always)]
pub fn get_any(heap: &mut impl super::Heap, array: u32, index: u32) -> Result<u32, Fault> {
    let memory = heap.memory();
    if is_float_array(memory, array) {
        return super::allocate::box_float(heap, float_field(memory, array, index));
    }
    Ok(field(memory, array, index))
}
