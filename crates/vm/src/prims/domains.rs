//! `Domain`, `Mutex` and `Condition` where there is only one domain. A wait that nothing could ever
//! end raises `Sys_error` instead.

use super::sys::{ignore, zero};
use crate::block::{kind, tag};
use crate::{Result, Runtime, Stop, System, Value};

const LOCKED: u32 = 1;

fn spawn(runtime: &mut Runtime, _body: (), _state: ()) -> Stop {
    runtime.failure("failed to allocate domain")
}

fn recommended_count(_: &mut Runtime, (): ()) -> i32 {
    1
}

fn new_mutex(runtime: &mut Runtime, (): ()) -> Result<Value> {
    runtime.block(tag::CUSTOM, [Value::int(kind::MUTEX), Value::bool(false)])
}

/// Tells whether the mutex had been in the other state.
fn turn(runtime: &mut Runtime, mutex: Value, locked: bool) -> bool {
    let was_locked = runtime.field(mutex, LOCKED).as_bool();
    runtime.init_field(mutex, LOCKED, Value::bool(locked));
    was_locked != locked
}

fn try_lock(runtime: &mut Runtime, mutex: Value) -> bool {
    turn(runtime, mutex, true)
}

fn lock(runtime: &mut Runtime, mutex: Value) -> Result<()> {
    if !turn(runtime, mutex, true) {
        return Err(runtime.sys_error("Mutex.lock: Resource deadlock avoided"));
    }
    Ok(())
}

fn unlock(runtime: &mut Runtime, mutex: Value) -> Result<()> {
    if !turn(runtime, mutex, false) {
        return Err(runtime.sys_error("Mutex.unlock: Operation not permitted"));
    }
    Ok(())
}

fn new_condition(runtime: &mut Runtime, (): ()) -> Result<Value> {
    runtime.block(tag::CUSTOM, [Value::int(kind::CONDITION)])
}

fn wait(runtime: &mut Runtime, _condition: (), _mutex: ()) -> Stop {
    runtime.sys_error("Condition.wait: Resource deadlock avoided")
}

crate::primitives! {
    for System;
    spawn(Unit, Unit) -> Never, Local = "caml_domain_spawn";
    zero(Unit) -> Int, Pure = "caml_ml_domain_id" | "caml_ml_domain_index";
    recommended_count(Unit) -> Int, Pure = "caml_recommended_domain_count";
    ignore(Unit) -> Unit, Pure = "caml_ml_domain_cpu_relax" | "caml_ml_condition_signal"
        | "caml_ml_condition_broadcast" | "caml_process_pending_actions_with_root";
    new_mutex(Unit) -> Any, Pure = "caml_ml_mutex_new";
    try_lock(Update) -> Bool, Local = "caml_ml_mutex_try_lock";
    lock(Update) -> Unit, Local = "caml_ml_mutex_lock";
    unlock(Update) -> Unit, Local = "caml_ml_mutex_unlock";
    new_condition(Unit) -> Any, Pure = "caml_ml_condition_new";
    wait(Unit, Unit) -> Never, Local = "caml_ml_condition_wait";
}
