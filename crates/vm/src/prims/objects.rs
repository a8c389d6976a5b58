//! `Obj`, lazy values, identities, and the placeholders that `let rec` fills in.

use crate::block::{MAX_WORDS, tag};
use crate::{Header, Result, Runtime, System, Value};

fn new_block(runtime: &mut Runtime, tag: i32, size: i32) -> Result<Value> {
    match (tag as u8, size as u32) {
        (tag::CUSTOM | tag::SEGMENT, _) | (tag::STRING, 0) | (tag::CLOSURE, 0 | 1) => {
            Err(runtime.invalid_argument("Obj.new_block"))
        }
        (tag::STRING, words @ ..=MAX_WORDS) => runtime.alloc_string(4 * words - 1),
        (0, 0) => Ok(runtime.empty_array()),
        (tag, words) => runtime.alloc_filled(tag, words, Value::UNIT),
    }
}

fn duplicate(runtime: &mut Runtime, value: Value) -> Result<Value> {
    if value.is_int() {
        Ok(value)
    } else {
        runtime.duplicate(value)
    }
}

fn with_tag(runtime: &mut Runtime, tag: i32, block: Value) -> Result<Value> {
    if runtime.tag(block) == tag as u8 {
        return runtime.duplicate(block);
    }
    let words = runtime.size(block);
    if (tag, words) == (0, 0) {
        return Ok(runtime.empty_array());
    }
    let copy = runtime.alloc(tag as u8, words)?;
    runtime.move_words(block.0, copy.0, words);
    Ok(copy)
}

fn set_tag(runtime: &mut Runtime, block: Value, tag: i32) {
    runtime.set_tag(block, tag as u8);
}

fn truncate(runtime: &mut Runtime, block: Value, len: i32) -> Result<()> {
    let (tag, words) = (runtime.tag(block), runtime.size(block));
    let kept = (len as u32) << u32::from(tag == tag::FLOAT_ARRAY);
    if kept == 0 || kept > words {
        return Err(runtime.invalid_argument("Obj.truncate"));
    }
    if kept < words {
        // The collector may remember these words as fields, so each must look like an int. The
        // header of the block that they become does.
        runtime.fill_words(block.address_of(kept), words - kept, Value::UNIT.0);
        runtime.set_word(block, kept, Header::new(tag::ABSTRACT, words - kept - 1).0);
        runtime.store(block.0 - 4, Header::new(tag, kept).0);
    }
    Ok(())
}

fn raw_field(runtime: &mut Runtime, block: Value, index: i32) -> i32 {
    if index == 1 && runtime.tag(block) == tag::CLOSURE {
        // Where stock closures say at which field the captured values start.
        return Value::int(1).0 as i32;
    }
    runtime.word(block, index as u32) as i32
}

fn set_raw_field(runtime: &mut Runtime, block: Value, index: i32, bits: i32) {
    runtime.set_word(block, index as u32, bits as u32);
}

fn compare_and_swap(
    runtime: &mut Runtime,
    block: Value,
    index: i32,
    seen: Value,
    new: Value,
) -> bool {
    let is_unchanged = runtime.field(block, index as u32) == seen;
    if is_unchanged {
        runtime.set_field(block, index as u32, new);
    }
    is_unchanged
}

fn is_shared(runtime: &mut Runtime, value: Value) -> bool {
    value.is_int() || !runtime.is_young(value)
}

fn fresh_identity(runtime: &mut Runtime, (): ()) -> i32 {
    runtime.fresh_identity()
}

fn set_identity(runtime: &mut Runtime, object: Value) -> Value {
    let identity = runtime.fresh_identity();
    runtime.set_int(object, 1, identity);
    object
}

fn make_forward(runtime: &mut Runtime, lazy: Value, value: Value) {
    runtime.set_field(lazy, 0, value);
    runtime.set_tag(lazy, tag::FORWARD);
}

/// Gives 0 if `lazy` was unforced, and is now the caller's to force.
fn start_forcing(runtime: &mut Runtime, lazy: Value) -> i32 {
    if !runtime.has_tag(lazy, tag::LAZY) {
        return 1;
    }
    runtime.set_tag(lazy, tag::FORCING);
    0
}

fn finish_forcing(runtime: &mut Runtime, lazy: Value) {
    runtime.set_tag(lazy, tag::FORWARD);
}

fn abandon_forcing(runtime: &mut Runtime, lazy: Value) {
    runtime.set_tag(lazy, tag::LAZY);
}

fn placeholder(runtime: &mut Runtime, words: i32) -> Result<Value> {
    new_block(runtime, 0, words)
}

fn float_placeholder(runtime: &mut Runtime, floats: i32) -> Result<Value> {
    runtime.alloc_array(tag::FLOAT_ARRAY, 2 * floats as u32)
}

fn lazy_placeholder(runtime: &mut Runtime, (): ()) -> Result<Value> {
    runtime.block(0, [Value::UNIT])
}

fn fill_placeholder(runtime: &mut Runtime, placeholder: Value, value: Value) {
    if runtime.tag(placeholder) == tag::CLOSURE {
        // The compiler's placeholder for a function calls the closure that it captures.
        return runtime.set_field(placeholder, 1, value);
    }
    let words = runtime.size(placeholder);
    if words == 0 {
        return;
    }
    runtime.set_tag(placeholder, runtime.tag(value));
    if runtime.tag(value) >= tag::ABSTRACT {
        return runtime.move_words(value.0, placeholder.0, words);
    }
    for index in 0..words {
        runtime.set_field(placeholder, index, runtime.field(value, index));
    }
}

fn fill_lazy_placeholder(runtime: &mut Runtime, placeholder: Value, value: Value) {
    if value.is_block() && matches!(runtime.tag(value), tag::LAZY | tag::FORCING | tag::FORWARD) {
        fill_placeholder(runtime, placeholder, value);
    } else {
        make_forward(runtime, placeholder, value);
    }
}

crate::primitives! {
    for System;
    new_block(Int, Int) -> Any, Local = "caml_obj_block" as MakeBlock;
    duplicate(Escape) -> Any, Pure = "caml_obj_dup" as Duplicate;
    with_tag(Int, Escape) -> Any, Pure = "caml_obj_with_tag" as CopyEscaped;
    set_tag(Overwrite, Int) -> Unit, Local = "caml_obj_set_tag" as Reshape;
    truncate(Overwrite, Int) -> Unit, Local = "caml_obj_truncate" as Reshape;
    raw_field(Escape, Int) -> Nativeint, World = "caml_obj_raw_field";
    set_raw_field(Overwrite, Int, Int32) -> Unit, World = "caml_obj_set_raw_field" as SetRawField;
    compare_and_swap(Overwrite, Int, Escape, Escape) -> Bool, Local = "caml_obj_compare_and_swap" as CompareAndSwap;
    is_shared(Inspect) -> Bool, World = "caml_obj_is_shared" as ObserveLifetimes;
    fresh_identity(Unit) -> Int, Local = "caml_fresh_oo_id";
    set_identity(Escape) -> Any, Local = "caml_set_oo_id" as SetIdentity;
    make_forward(Escape, Escape) -> Unit, Local = "caml_obj_make_forward" as Forward;
    start_forcing(Escape) -> Int, Local = "caml_lazy_update_to_forcing" as RetagLazy;
    finish_forcing(Escape) -> Unit, Local = "caml_lazy_update_to_forward" as RetagLazy;
    abandon_forcing(Escape) -> Unit, Local = "caml_lazy_reset_to_lazy" as RetagLazy;
    placeholder(Int) -> Any, Pure = "caml_alloc_dummy";
    float_placeholder(Int) -> Any, Pure = "caml_alloc_dummy_float";
    lazy_placeholder(Unit) -> Any, Pure = "caml_alloc_dummy_lazy";
    fill_placeholder(Escape, Escape) -> Unit, Local = "caml_update_dummy" as FillPlaceholder;
    fill_lazy_placeholder(Escape, Escape) -> Unit, Local = "caml_update_dummy_lazy" as FillLazyPlaceholder;
}
