//! The primitives that the compiler inserts for backtraces, and those behind `Riot.Memory`.

use super::debugger::Event;
use super::{KINDS, text};
use crate::prims::sys::{describe_exception, report};
use crate::{Part, Predefined, Result, Runtime, Stream, System, Value, Vm, service};

/// The first thing that a program with names does.
fn start(runtime: &mut Runtime, source_map: Value) {
    runtime.monitor.source_map = source_map.0;
}

/// Comes before the exit handlers run for an uncaught exception.
fn crash(runtime: &mut Runtime, exception: Value) {
    let trace = &mut runtime.monitor.trace;
    // Without handlers there has been no other exception, and the collector does not follow this one.
    if Part::Handlers.is_linked() && trace.exception != exception.0 {
        trace.length = 0;
    }
    (trace.exception, trace.is_final) = (exception.0, true);
    runtime.tell_debugger(Event::Uncaught);
}

fn describe<B: System>(vm: &mut Vm<B>, exception: Value) {
    describe_exception(vm, exception);
}

/// Follows the line that names an uncaught exception. `source_map` is only the map's id.
fn postmortem_positions<B: System>(vm: &mut Vm<B>, source_map: Value) {
    let Vm { runtime, board, .. } = vm;
    let (id, trace) = (runtime.word(source_map, 0), &runtime.monitor.trace);
    text::write_compact(id, trace.entries(), &mut errors(board));
    explain_exhaustion(vm);
}

fn postmortem_names<B: System>(vm: &mut Vm<B>, (): ()) {
    let Vm { runtime, board, .. } = vm;
    let trace = &runtime.monitor.trace;
    // `Printexc`'s handler has shown a visible one.
    if !trace.is_visible {
        text::write_backtrace(runtime.source_map(), trace.entries(), &mut errors(board));
    }
    explain_exhaustion(vm);
}

/// Nothing has been collected since the exception, so this shows what filled the arena.
#[inline(always)]
fn explain_exhaustion<B: System>(vm: &mut Vm<B>) {
    let Vm { runtime, board, .. } = vm;
    let is = |exception| runtime.monitor.trace.exception == runtime.predefined(exception).0;
    if Part::Collector.is_linked() && (is(Predefined::OutOfMemory) || is(Predefined::StackOverflow))
    {
        match Part::Statistics.is_linked() {
            true => runtime.report().write(board.c_stack(), &mut errors(board)),
            false => runtime.write_brief_report(&mut errors(board)),
        }
    }
}

#[inline(always)]
fn errors<B: System>(board: &mut B) -> impl text::Output {
    |bytes: &[u8]| report(board, bytes)
}

fn print_report<B: System>(vm: &mut Vm<B>, (): ()) {
    let Vm { runtime, board, .. } = vm;
    let c_stack = board.c_stack();
    let out = &mut |bytes: &[u8]| board.write(Stream::Output, bytes);
    runtime.report().write(c_stack, out);
    board.flush();
}

fn kind(runtime: &mut Runtime, number: i32) -> Result<Value> {
    runtime.string(KINDS[number as usize % KINDS.len()].as_bytes())
}

/// The report as an array of ints, in which -1 is a figure that the board does not have.
fn figures<B: System>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
    let report = vm.report();
    let [c_peak, c_size] = vm.board.c_stack().unwrap_or([u32::MAX; 2]);
    let figures = [
        report.capacity,
        report.heap,
        report.stack,
        report.free,
        report.peak_heap,
        report.peak_stack,
        report.minor_collections,
        report.full_collections,
        report.longest_pause.unwrap_or(u32::MAX),
        c_peak,
        c_size,
    ];
    let array = vm.alloc(0, (figures.len() + 2 * KINDS.len()) as u32)?;
    for (index, &figure) in (0..).zip(figures.iter().chain(report.kinds.as_flattened())) {
        vm.init_field(array, index, Value::int(figure as i32));
    }
    Ok(array)
}

crate::primitives! {
    for System, needs service::MONITOR;
    start(Read) -> Unit, World = "ocaml_riot_monitor" as StartMonitor and RaiseNothing;
    crash(Inspect) -> Unit, World = "ocaml_riot_crash" as NoteCrash and RaiseNothing;
    describe(Inspect) -> Unit, World = "ocaml_riot_describe" as DescribeException and RaiseNothing;
    postmortem_positions(Read) -> Unit, World = "ocaml_riot_postmortem_positions" as PrintPositions and RaiseNothing;
    postmortem_names(Unit) -> Unit, World = "ocaml_riot_postmortem_names" as PrintNames and RaiseNothing and Needs(Statistics);
    kind(Int) -> String, World = "ocaml_riot_memory_kind", needs service::MEMORY;
    print_report(Unit) -> Unit, World = "ocaml_riot_memory_print" as Needs(Statistics), needs service::MEMORY;
    figures(Unit) -> Any, World = "ocaml_riot_memory_figures" as Needs(Statistics), needs service::MEMORY;
}
