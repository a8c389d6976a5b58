//! Backtraces for a program that reads its own, through `Printexc`.
//!
//! Such a program reaches one of the first two rows. The compiler then takes the rows marked
//! `recorded:` in place of those in [`prims::backtraces`](crate::prims::backtraces).
//!
//! A raw backtrace is an array of [`Frame::bits`], with inlined calls as frames of their own.

use crate::{Result, Runtime, System, Value, service};
use ocaml_riot_image::source_map::{Entry, Frame, Kind};

fn set_status(runtime: &mut Runtime, is_visible: bool) {
    let trace = &mut runtime.monitor.trace;
    if trace.is_visible != is_visible {
        trace.is_visible = is_visible;
        trace.restart(0);
    }
}

fn status(runtime: &mut Runtime, (): ()) -> bool {
    runtime.monitor.trace.is_visible
}

/// Whether the backtrace is that of `exception`.
fn is_latest(runtime: &mut Runtime, exception: Value) -> bool {
    let trace = &runtime.monitor.trace;
    trace.is_visible && trace.exception == exception.0
}

fn clear(runtime: &mut Runtime, (): ()) {
    let trace = &mut runtime.monitor.trace;
    if !trace.is_final {
        trace.restart(trace.exception);
    }
}

/// An array of the frames that `walk` visits, but of no more than `most`.
fn raw_backtrace(
    runtime: &mut Runtime,
    most: u32,
    walk: fn(&Runtime, u32, &mut dyn FnMut(Frame)),
) -> Result<Value> {
    let mut count = 0;
    walk(runtime, most, &mut |_| count += 1);
    let count = count.min(most);
    if count == 0 {
        return Ok(runtime.empty_array());
    }
    let (array, mut index) = (runtime.alloc(0, count)?, 0);
    walk(runtime, most, &mut |frame| {
        if index < count {
            runtime.init_field(array, index, Value::int(frame.bits() as i32));
        }
        index += 1;
    });
    Ok(array)
}

fn of_exception(runtime: &mut Runtime, (): ()) -> Result<Value> {
    let trace = &mut runtime.monitor.trace;
    // The handler of uncaught exceptions has its copy now, and what it raises has a trace too.
    trace.is_final &= !trace.is_visible;
    let most = if trace.is_visible { u32::MAX } else { 0 };
    raw_backtrace(runtime, most, |runtime, _, visit| {
        runtime
            .source_map()
            .frames(runtime.monitor.trace.entries(), visit)
    })
}

fn call_stack(runtime: &mut Runtime, most: i32) -> Result<Value> {
    raw_backtrace(runtime, most.max(0) as u32, |runtime, most, visit| {
        let (mut position, mut base) =
            (runtime.position(runtime.monitor.pc), runtime.monitor.frame);
        let mut count = 0;
        while base != runtime.stack_base && count < most {
            runtime
                .source_map()
                .frames(&[Entry::new(Kind::Called, position)], &mut |frame| {
                    count += 1;
                    visit(frame);
                });
            (position, base) = runtime.caller(base);
        }
    })
}

fn restore(runtime: &mut Runtime, exception: Value, backtrace: Value) {
    let memory = runtime.memory;
    let trace = &mut runtime.monitor.trace;
    if trace.is_visible && !trace.is_final {
        trace.restart(exception.0);
        for index in 0..memory.size(backtrace) {
            trace.push(Entry::new(
                Kind::Resolved,
                memory.field(backtrace, index).as_int() as u32,
            ));
        }
    }
}

fn slot(runtime: &mut Runtime, backtrace: Value, index: i32) -> Result<i32> {
    if index as u32 >= runtime.size(backtrace) {
        return Err(
            runtime.invalid_argument("Printexc.get_raw_backtrace_slot: index out of bounds")
        );
    }
    Ok(runtime.field(backtrace, index as u32).as_int())
}

/// `Known_location` or `Unknown_location`.
fn convert_slot(runtime: &mut Runtime, slot: i32) -> Result<Value> {
    let frame = Frame::from_bits(slot as u32);
    let (location, is_raise) = (
        runtime.source_map().location(frame.location),
        Value::bool(frame.is_raise),
    );
    if location.file.is_empty() {
        return runtime.block(1, [is_raise]);
    }
    let (file, function) = (
        runtime.string(location.file)?,
        runtime.string(location.function)?,
    );
    let [line, first, last] = [location.line, location.columns[0], location.columns[1]]
        .map(|number| Value::int(number as i32));
    let is_inline = Value::bool(false);
    if runtime.preamble().version >= 502 {
        runtime.block(
            0,
            [
                is_raise, file, line, first, last, line, last, is_inline, function,
            ],
        )
    } else {
        runtime.block(0, [is_raise, file, line, first, last, is_inline, function])
    }
}

fn convert(runtime: &mut Runtime, backtrace: Value) -> Result<Value> {
    let count = runtime.size(backtrace);
    if count == 0 {
        return Ok(runtime.empty_array());
    }
    let slots = runtime.alloc(0, count)?;
    for index in 0..count {
        let slot = convert_slot(runtime, runtime.field(backtrace, index).as_int())?;
        runtime.init_field(slots, index, slot);
    }
    Ok(slots)
}

crate::primitives! {
    for System, needs service::MONITOR;
    set_status(Bool) -> Unit, World = "caml_record_backtrace" as AskForBacktraces and Needs(Printexc);
    call_stack(Int) -> Any, World = "caml_get_current_callstack" as AskForBacktraces;
    status(Unit) -> Bool, World = "caml_backtrace_status" as ReadBacktraces;
    of_exception(Unit) -> Any, World = "caml_get_exception_raw_backtrace" as ReadBacktraces;
    restore(Inspect, Inspect) -> Unit, World = "caml_restore_raw_backtrace" as ReadBacktraces;
    slot(Inspect, Int) -> Int, World = "caml_raw_backtrace_slot" as ReadBacktraces;
    convert_slot(Int) -> Any, World = "caml_convert_raw_backtrace_slot" as ReadBacktraces;
    convert(Inspect) -> Any, World = "caml_convert_raw_backtrace" as ReadBacktraces;
    is_latest(Escape) -> Bool, World = "Base_caml_exn_is_most_recent_exn" as ReadBacktraces;
    clear(Unit) -> Unit, World = "Base_clear_caml_backtrace_pos" as ReadBacktraces;
}
