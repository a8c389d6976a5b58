//! Room in the arena for the library's own bookkeeping, which must never stop half done.
//!
//! The reserve is an addition to the margin, so the program cannot fill it. It is set aside by the
//! first [`check`], and a program that has none pays nothing. `Riot_reserve` has the rules.

use crate::{Result, Runtime, System, Value};
use ocaml_riot_image::layout::fiber;

/// What one step of bookkeeping may take, in frames and blocks.
const STEP_BYTES: u32 = 256;

/// A step starts above its caller's frame, which may be the program's largest.
fn step_bytes(runtime: &Runtime) -> u32 {
    STEP_BYTES + runtime.preamble().frame_bytes
}

fn is_set_aside(runtime: &Runtime) -> bool {
    runtime.least_margin != runtime.preamble().frame_bytes
}

/// Moves free bytes into the margin, or out of it if they are negative.
fn widen_margin(runtime: &mut Runtime, bytes: i32) {
    runtime.least_margin = runtime.least_margin.wrapping_add_signed(bytes);
    runtime.margin = runtime.margin.wrapping_add_signed(bytes);
    runtime.room = runtime.room.wrapping_add_signed(-bytes);
}

fn set_aside(runtime: &mut Runtime, wanted: bool) -> Result<()> {
    if wanted && !is_set_aside(runtime) {
        let bytes = step_bytes(runtime);
        runtime.reserve(bytes / 4)?;
        widen_margin(runtime, bytes as i32);
    }
    Ok(())
}

/// Makes sure that there is room for a step, besides the reserve.
fn check(runtime: &mut Runtime, (): ()) -> Result<()> {
    set_aside(runtime, true)?;
    runtime.reserve(step_bytes(runtime) / 4)
}

/// Makes sure that there is room for so many bytes of frames, and for two of the calls that move them.
fn reserve_frames(runtime: &mut Runtime, bytes: u32) -> Result<()> {
    runtime.reserve((bytes + 2 * runtime.preamble().frame_bytes) / 4)
}

/// Makes sure that the running fibers can move to the heap, with a step to spare for coming back.
fn check_suspend(runtime: &mut Runtime, (): ()) -> Result<()> {
    let (mut base, mut outermost) = (runtime.fiber, runtime.floor);
    while base != 0 {
        outermost = base;
        base = base.wrapping_sub(runtime.load(base + 4 * fiber::PARENT as u32));
    }
    // An effect that passes through a handler moves the frames a second time.
    let copies = if outermost == runtime.fiber { 1 } else { 2 };
    reserve_frames(runtime, copies * (runtime.floor - outermost) + STEP_BYTES)
}

/// Makes sure that a continuation's frames fit on the stack.
fn check_resume(runtime: &mut Runtime, continuation: Value) -> Result<()> {
    let segment = runtime.field(continuation, 0);
    let words = if segment.is_block() {
        runtime.size(segment)
    } else {
        0
    };
    reserve_frames(runtime, 4 * words)
}

/// Frees the reserve, and tells whether it was set aside.
fn release(runtime: &mut Runtime, (): ()) -> bool {
    let was_set_aside = is_set_aside(runtime);
    if was_set_aside {
        widen_margin(runtime, -(step_bytes(runtime) as i32));
    }
    was_set_aside
}

crate::primitives! {
    for System;
    check(Unit) -> Unit, World = "riot_reserve_check" as WidenMargin;
    check_suspend(Unit) -> Unit, World = "riot_reserve_check_suspend";
    check_resume(Inspect) -> Unit, World = "riot_reserve_check_resume";
    release(Unit) -> Bool, World = "riot_reserve_release";
    set_aside(Bool) -> Unit, World = "riot_reserve_restore";
}
