//! Whole arrays. An array of floats is flat, with two words to an element, unless it is empty.

use crate::block::{MAX_WORDS, tag};
use crate::{Memory, Result, Runtime, System, Value};

/// The base-two logarithm of the words in an element.
#[inline(always)]
fn element_shift(memory: Memory, array: Value) -> u32 {
    u32::from(memory.tag(array) == tag::FLOAT_ARRAY)
}

fn alloc_floats(runtime: &mut Runtime, len: i32, name: &str) -> Result<Value> {
    if len as u32 > MAX_WORDS / 2 {
        return Err(runtime.invalid_argument(name));
    }
    runtime.alloc_array(tag::FLOAT_ARRAY, 2 * len as u32)
}

fn create_floats(runtime: &mut Runtime, len: i32) -> Result<Value> {
    alloc_floats(runtime, len, "Float.Array.create")
}

fn make_floats(runtime: &mut Runtime, len: i32, element: f64) -> Result<Value> {
    let array = alloc_floats(runtime, len, "Array.make")?;
    fill_floats(runtime, array, 0, len, element);
    Ok(array)
}

fn fill_floats(runtime: &mut Runtime, array: Value, at: i32, len: i32, element: f64) {
    for index in at..at + len {
        runtime.set_float(array, index as u32, element);
    }
}

fn make(runtime: &mut Runtime, len: i32, element: Value) -> Result<Value> {
    if runtime.has_tag(element, tag::FLOAT) {
        return make_floats(runtime, len, runtime.float(element, 0));
    }
    if len as u32 > MAX_WORDS {
        return Err(runtime.invalid_argument("Array.make"));
    }
    let array = runtime.alloc_array(0, len as u32)?;
    runtime.fill_words(array.0, len as u32, element.0);
    Ok(array)
}

/// Finishes an array literal whose type the compiler did not know.
fn flatten(runtime: &mut Runtime, array: Value) -> Result<Value> {
    let len = runtime.size(array);
    if len == 0 || !runtime.has_tag(runtime.field(array, 0), tag::FLOAT) {
        return Ok(array);
    }
    let flat = runtime.alloc(tag::FLOAT_ARRAY, 2 * len)?;
    for index in 0..len {
        runtime.set_float(flat, index, runtime.float(runtime.field(array, index), 0));
    }
    Ok(flat)
}

fn fill(runtime: &mut Runtime, array: Value, at: i32, len: i32, element: Value) {
    if runtime.tag(array) == tag::FLOAT_ARRAY {
        fill_floats(runtime, array, at, len, runtime.float(element, 0));
    } else if element.is_block() && runtime.is_young(element) && !runtime.is_young(array) {
        for index in at..at + len {
            runtime.set_field(array, index as u32, element);
        }
    } else {
        runtime.fill_words(array.address_of(at as u32), len as u32, element.0);
        runtime.note_stores(element.0);
    }
}

fn blit(runtime: &mut Runtime, from: Value, from_at: i32, to: Value, to_at: i32, len: i32) {
    let shift = element_shift(runtime.memory, to);
    let start = to.address_of((to_at as u32) << shift);
    let words = (len as u32) << shift;
    runtime.move_words(from.address_of((from_at as u32) << shift), start, words);
    if shift == 0 && runtime.is_watched(start) {
        for index in 0..words {
            // Storing a field again is what tells the collector.
            let element = runtime.field(Value(start), index);
            if element.is_block() {
                runtime.set_field(Value(start), index, element);
            }
        }
    }
}

fn sub(runtime: &mut Runtime, array: Value, at: i32, len: i32) -> Result<Value> {
    let shift = element_shift(runtime.memory, array);
    let words = (len as u32) << shift;
    let part = runtime.alloc_array(if shift == 0 { 0 } else { tag::FLOAT_ARRAY }, words)?;
    runtime.move_words(array.address_of((at as u32) << shift), part.0, words);
    Ok(part)
}

#[inline(always)]
fn join<Parts: Iterator<Item = Value>>(
    runtime: &mut Runtime,
    parts: impl Fn() -> Parts,
) -> Result<Value> {
    let (mut words, mut joined_tag) = (0, 0);
    for part in parts() {
        runtime.step()?;
        words += runtime.header(part).fields();
        if words > MAX_WORDS {
            return Err(runtime.invalid_argument("Array.concat"));
        }
        if runtime.tag(part) == tag::FLOAT_ARRAY {
            joined_tag = tag::FLOAT_ARRAY;
        }
    }
    let joined = runtime.alloc_array(joined_tag, words)?;
    let mut at = joined.0;
    for part in parts() {
        let words = runtime.header(part).fields();
        runtime.move_words(part.0, at, words);
        at += 4 * words;
    }
    Ok(joined)
}

fn append(runtime: &mut Runtime, first: Value, second: Value) -> Result<Value> {
    join(runtime, || [first, second].into_iter())
}

fn concat(runtime: &mut Runtime, arrays: Value) -> Result<Value> {
    let memory = runtime.memory;
    join(runtime, || memory.list(arrays))
}

use {append as append_floats, blit as blit_floats, concat as concat_floats, sub as sub_floats};

crate::primitives! {
    for System;
    make(Int, Escape) -> Any, Local = "caml_make_vect" | "caml_array_make" as MakeArray;
    flatten(Escape) -> Any, Pure = "caml_make_array" | "caml_array_of_uniform_array" as FlattenArray;
    fill(Escape, Int, Int, Escape) -> Unit, Local = "caml_array_fill" as FillArray;
    blit(Escape, Int, Escape, Int, Int) -> Unit, Local = "caml_array_blit" as BlitArray;
    sub(Escape, Int, Int) -> Any, Pure = "caml_array_sub" as SubArray;
    append(Escape, Escape) -> Any, Local = "caml_array_append" as AppendArrays;
    concat(Escape) -> Any, Local = "caml_array_concat" as ConcatArrays;
    create_floats(Int) -> Any, Local
        = "caml_floatarray_create" | "caml_make_float_vect" | "caml_array_create_float" as MakeFloats;
    make_floats(Int, Float) -> Any, Local = "caml_floatarray_make" as MakeFloats;
    fill_floats(Write, Int, Int, Float) -> Unit, Local = "caml_floatarray_fill";
    blit_floats(Read, Int, Write, Int, Int) -> Unit, Local = "caml_floatarray_blit";
    sub_floats(Read, Int, Int) -> Any, Pure = "caml_floatarray_sub" as MakeFloats;
    append_floats(Read, Read) -> Any, Local = "caml_floatarray_append" as MakeFloats;
    concat_floats(Inspect) -> Any, Local = "caml_floatarray_concat";
}
