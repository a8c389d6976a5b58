//! Taking the stack out of a continuation, so that it is resumed at most once.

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

crate::primitives! {
    for System;
    take(Escape) -> Any, World = "caml_continuation_use_noexc";
    take_with_handler(Escape, Escape, Escape, Escape) -> Any, World
        = "caml_continuation_use_and_update_handler_noexc";
}
