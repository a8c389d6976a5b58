//! The primitives that the compiler inserts for backtraces, and those behind `Riot.Memory`.

use super::debugger::Event;
use super::{KINDS, text};
use crate::{Predefined, Result, Runtime, Stream, System, Value, Vm, service};
use ocaml_riot_image::source_map::Kind;

/// The first thing that a monitored program does.
fn start<B: System>(vm: &mut Vm<B>, source_map: Value) {
    vm.monitor.source_map = source_map.0;
    vm.monitor.stopwatch = vm.board.stopwatch().or(vm.monitor.stopwatch);
    vm.tell_debugger(Event::Started);
}

fn raising(runtime: &mut Runtime, exception: Value) {
    runtime.record(exception.0, Kind::Raised, false);
}

fn reraising(runtime: &mut Runtime, exception: Value) {
    runtime.record(exception.0, Kind::Raised, true);
}

/// Comes before the exit handlers run for an uncaught exception.
fn crash(runtime: &mut Runtime, exception: Value) {
    let trace = &mut runtime.monitor.trace;
    if trace.exception != exception.0 {
        trace.restart(exception.0);
    }
    trace.is_final = true;
    runtime.tell_debugger(Event::Uncaught);
}

fn describe<B: System>(vm: &mut Vm<B>, exception: Value) {
    crate::prims::sys::describe_exception(vm, exception);
}

/// Follows the line that names an uncaught exception.
#[inline(always)]
fn postmortem<B: System>(vm: &mut Vm<B>, has_names: bool) {
    let Vm { runtime, board, .. } = vm;
    let (source_map, trace) = (runtime.source_map(), &runtime.monitor.trace);
    let c_stack = board.c_stack();
    let out = &mut |bytes: &[u8]| board.write(Stream::Error, bytes);
    if !has_names {
        text::write_compact(source_map, trace.entries(), out);
    } else if !trace.is_visible {
        // `Printexc`'s handler has shown a visible one.
        text::write_backtrace(source_map, trace.entries(), out);
    }
    // Nothing has been collected since, so this shows what filled the arena.
    let lacks = |exception| trace.exception == runtime.predefined(exception).0;
    if let Some(summary) = runtime.monitor.on_exhaustion.0
        && (lacks(Predefined::OutOfMemory) || lacks(Predefined::StackOverflow))
    {
        summary(runtime, c_stack, out);
    }
}

fn postmortem_positions<B: System>(vm: &mut Vm<B>, (): ()) {
    postmortem(vm, false);
}

fn postmortem_names<B: System>(vm: &mut Vm<B>, (): ()) {
    postmortem(vm, true);
}

fn print_report<B: System>(vm: &mut Vm<B>, (): ()) {
    let Vm { runtime, board, .. } = vm;
    runtime.write_report(board.c_stack(), &mut |bytes| {
        board.write(Stream::Output, bytes)
    });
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
    start(Read) -> Unit, World = "ocaml_riot_monitor" as StartMonitor;
    raising(Read) -> Unit, World = "ocaml_riot_raising" as NoteRaise;
    reraising(Read) -> Unit, World = "ocaml_riot_reraising" as NoteReraise;
    crash(Inspect) -> Unit, World = "ocaml_riot_crash" as NoteCrash;
    describe(Inspect) -> Unit, World = "ocaml_riot_describe" as DescribeException;
    postmortem_positions(Unit) -> Unit, World = "ocaml_riot_postmortem_positions" as PrintPositions;
    postmortem_names(Unit) -> Unit, World = "ocaml_riot_postmortem_names" as PrintNames;
    kind(Int) -> String, World = "ocaml_riot_memory_kind", needs service::MEMORY;
    print_report(Unit) -> Unit, World = "ocaml_riot_memory_print", needs service::MEMORY;
    figures(Unit) -> Any, World = "ocaml_riot_memory_figures", needs service::MEMORY;
}
