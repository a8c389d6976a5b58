//! Backtraces in a program that never asks for them to be recorded: every one is empty.
//! The monitor has the rows for other programs.

use super::sys::{ignore, zero};
use crate::{Runtime, Stop, System, Value};

fn empty(runtime: &mut Runtime, (): ()) -> Value {
    runtime.empty_array()
}

fn of_continuation(runtime: &mut Runtime, _continuation: (), _depth: ()) -> Value {
    runtime.empty_array()
}

fn is_latest(_: &mut Runtime, _exception: ()) -> bool {
    false
}

fn restore(_: &mut Runtime, _exception: (), _backtrace: ()) {}

fn slot(runtime: &mut Runtime, _backtrace: (), _index: ()) -> Stop {
    runtime.invalid_argument("Printexc.get_raw_backtrace_slot: index out of bounds")
}

fn convert_slot(runtime: &mut Runtime, _slot: ()) -> Stop {
    runtime.failure("No debug information available")
}

crate::primitives! {
    for System;
    zero(Unit) -> Int, Pure = "caml_backtrace_status" | "caml_raw_backtrace_next_slot";
    is_latest(Unit) -> Bool, Pure = "Base_caml_exn_is_most_recent_exn";
    ignore(Unit) -> Unit, Pure = "Base_clear_caml_backtrace_pos";
    empty(Unit) -> Any, Pure = "caml_get_exception_raw_backtrace" | "caml_convert_raw_backtrace";
    of_continuation(Unit, Unit) -> Any, Pure = "caml_get_continuation_callstack";
    restore(Unit, Unit) -> Unit, Pure = "caml_restore_raw_backtrace";
    slot(Unit, Unit) -> Never, Local = "caml_raw_backtrace_slot";
    convert_slot(Unit) -> Never, Local = "caml_convert_raw_backtrace_slot";
}
