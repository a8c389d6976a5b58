//! The `Gc` module, told in terms of one arena. The collector has no settings.

use super::sys::{ignore, zero};
use crate::{Result, Runtime, System, Value, service};

fn minor(runtime: &mut Runtime, (): ()) -> Result<()> {
    Err(runtime.collect_and_return(false))
}

fn full(runtime: &mut Runtime, (): ()) -> Result<()> {
    runtime.note_forced_collection();
    Err(runtime.collect_and_return(true))
}

/// Every block starts young, so these are all the words ever allocated.
fn allocated_words(runtime: &mut Runtime, (): ()) -> f64 {
    (runtime.allocated_bytes() / 4) as f64
}

fn long_pauses(runtime: &mut Runtime, (): ()) -> i32 {
    runtime.long_pauses() as i32
}

fn free_words(runtime: &mut Runtime, (): ()) -> i32 {
    runtime.free_bytes() as i32 / 4
}

/// Minor, promoted and major words. No block starts old, so the last two are the same.
fn counters(runtime: &mut Runtime, (): ()) -> Result<Value> {
    let allocated = allocated_words(runtime, ());
    let promoted = runtime.box_float((runtime.promoted_bytes() / 4) as f64)?;
    let allocated = runtime.box_float(allocated)?;
    runtime.block(0, [allocated, promoted, promoted])
}

/// A record of `first`'s fields followed by ints.
fn record(runtime: &mut Runtime, first: Value, ints: &[u32]) -> Result<Value> {
    let start = runtime.size(first);
    let record = runtime.alloc(0, start + ints.len() as u32)?;
    runtime.move_words(first.0, record.0, start);
    for (index, &number) in (start..).zip(ints) {
        runtime.set_int(record, index, number as i32);
    }
    Ok(record)
}

/// `Gc.stat`, which the compiler has put a full collection before.
fn statistics(runtime: &mut Runtime, (): ()) -> Result<Value> {
    let blocks = runtime
        .blocks(runtime.heap_pointer(), runtime.heap_end)
        .count();
    summary(runtime, blocks as u32)
}

fn quick_statistics(runtime: &mut Runtime, (): ()) -> Result<Value> {
    summary(runtime, 0)
}

fn summary(runtime: &mut Runtime, live_blocks: u32) -> Result<Value> {
    let taken = runtime.heap_bytes() + runtime.stack_bytes() + runtime.preamble().frame_bytes;
    let capacity = runtime.capacity_bytes() / 4;
    let free = capacity.saturating_sub(taken / 4);
    let full_collections = runtime.statistics.full_collections;
    let ints = [
        runtime.statistics.minor_collections,
        full_collections,
        capacity,                 // heap_words
        1,                        // heap_chunks
        runtime.heap_bytes() / 4, // live_words
        live_blocks,
        free,             // free_words
        1,                // free_blocks
        free,             // largest_free
        0,                // fragments
        full_collections, // compactions
        capacity,         // top_heap_words
        runtime.stack_bytes() / 4,
        runtime.forced_collections(),
    ];
    let counters = counters(runtime, ())?;
    record(runtime, counters, &ints)
}

/// The young heap and the stack may each take the whole arena. The other settings mean nothing.
fn settings(runtime: &mut Runtime, (): ()) -> Result<Value> {
    let capacity = runtime.capacity_bytes() / 4;
    record(
        runtime,
        runtime.empty_array(),
        &[capacity, 0, 0, 0, 0, capacity, 0, 0, 0, 0, 0],
    )
}

crate::primitives! {
    for System;
    minor(Unit) -> Unit, World = "caml_gc_minor" as Collect;
    full(Unit) -> Unit, World
        = "caml_gc_major" | "caml_gc_full_major" | "caml_gc_compaction" | "caml_gc_major_slice" as Collect and CollectFully;
    allocated_words(Unit) -> Float, World = "caml_gc_minor_words" as ObserveLifetimes and Needs(Statistics);
    long_pauses(Unit) -> Int, World = "ocaml_riot_memory_long_pauses";
    free_words(Unit) -> Int, World = "caml_get_minor_free";
    counters(Unit) -> Any, World = "caml_gc_counters" as Needs(Statistics), needs service::MONITOR;
    statistics(Unit) -> Any, World = "caml_gc_stat" as CountLive and Needs(Statistics), needs service::MONITOR;
    quick_statistics(Unit) -> Any, World = "caml_gc_quick_stat" as Needs(Statistics), needs service::MONITOR;
    settings(Unit) -> Any, World = "caml_gc_get";
    ignore(Unit) -> Unit, Pure
        = "caml_gc_set" | "caml_eventlog_pause" | "caml_eventlog_resume" | "caml_ml_gc_ramp_down";
    zero(Unit) -> Int, Pure
        = "caml_get_major_bucket" | "caml_get_major_credit" | "caml_gc_huge_fallback_count";
}
