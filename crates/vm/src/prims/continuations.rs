//! Taking the stack out of a continuation, so that it is resumed at most once, and hiding the
//! handlers of effects from a finaliser.

use crate::{Runtime, System, Value};
use ocaml_riot_image::layout::fiber;

/// The continuation's segment, or an int if it has been taken.
fn take(runtime: &mut Runtime, continuation: Value) -> Value {
    let segment = runtime.field(continuation, 0);
    runtime.init_field(continuation, 0, Value::UNIT);
    segment
}

fn take_with_handler(
    runtime: &mut Runtime,
    continuation: Value,
    on_return: Value,
    on_exception: Value,
    on_effect: Value,
) -> Value {
    let segment = take(runtime, continuation);
    if segment.is_block() {
        // A segment starts with the bottom frame of its outermost fiber.
        runtime.set_field(segment, fiber::ON_RETURN as u32, on_return);
        runtime.set_field(segment, fiber::ON_EXCEPTION as u32, on_exception);
        runtime.set_field(segment, fiber::ON_EFFECT as u32, on_effect);
    }
    segment
}

/// Leaves every effect unhandled, and gives what [`reveal_fibers`] needs to undo that.
fn hide_fibers(runtime: &mut Runtime, (): ()) -> i32 {
    (core::mem::take(&mut runtime.fiber) / 4) as i32
}

fn reveal_fibers(runtime: &mut Runtime, hidden: i32) {
    runtime.fiber = 4 * hidden as u32;
}

crate::primitives! {
    for System;
    hide_fibers(Unit) -> Int, World = "ocaml_riot_hide_fibers" as HideFibers;
    reveal_fibers(Int) -> Unit, World = "ocaml_riot_reveal_fibers" as RevealFibers;
    take(Escape) -> Any, World = "caml_continuation_use_noexc" as TakeStack;
    take_with_handler(Escape, Escape, Escape, Escape) -> Any, World
        = "caml_continuation_use_and_update_handler_noexc" as TakeStackWithHandlers;
}
