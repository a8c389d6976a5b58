//! The program's surroundings. A device has no command line, environment, processes or signals, so
//! those answers are fixed, and the same at build time.

use super::number::print::decimal;
use crate::block::tag;
use crate::{Part, Predefined, Result, Runtime, Stop, Stream, System, Value, Vm, service};

/// `Sys.executable_name`, and the one item of `Sys.argv`.
pub const EXECUTABLE_NAME: &[u8] = b"main";

fn executable_name(runtime: &mut Runtime, (): ()) -> Result<Value> {
    runtime.string(EXECUTABLE_NAME)
}

/// The kind of system, the word size, and whether it is big-endian.
fn configuration(runtime: &mut Runtime, (): ()) -> Result<Value> {
    let system = runtime.string(b"Unix")?;
    runtime.block(0, [system, Value::int(32), Value::bool(false)])
}

fn getenv(runtime: &mut Runtime, _name: ()) -> Stop {
    runtime.raise_constant(Predefined::NotFound)
}

fn command(runtime: &mut Runtime, _command: ()) -> Stop {
    runtime.invalid_argument("Sys.command not implemented")
}

fn empty_string(runtime: &mut Runtime, (): ()) -> Result<Value> {
    runtime.alloc_string(0)
}

/// Also `None` and `false`.
pub(super) fn zero(_: &mut Runtime, (): ()) -> i32 {
    0
}

pub(super) fn ignore(_: &mut Runtime, (): ()) {}

/// Shows a value to a host that checks the compiler's claims, and does nothing itself.
fn probe(_: &mut Runtime, _claim: i32, _value: Value) {}

/// No signal ever arrives, so every behaviour amounts to `Signal_default`.
fn set_signal(_: &mut Runtime, _signal: (), _behaviour: ()) -> i32 {
    0
}

/// Linux's numbers for OCaml's signals -1, -2 and so on.
const SIGNALS: [u8; 30] = [
    6, 14, 8, 1, 4, 2, 9, 13, 3, 11, 15, 10, 12, 17, 18, 19, 20, 21, 22, 26, 27, 7, 29, 31, 5, 23,
    24, 25, 29, 28,
];

fn signal_to_system(_: &mut Runtime, signal: i32) -> i32 {
    SIGNALS
        .get(!signal as usize)
        .map_or(signal, |&number| number.into())
}

fn signal_of_system(_: &mut Runtime, number: i32) -> i32 {
    let index = SIGNALS.iter().position(|&known| i32::from(known) == number);
    index.map_or(number, |index| !(index as i32))
}

fn time<B: System>(vm: &mut Vm<B>, (): ()) -> f64 {
    vm.board.uptime_us() as f64 / 1e6
}

fn random_seed<B: System>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
    const WORDS: u32 = 4;
    let seed = vm.alloc(0, WORDS)?;
    for index in 0..WORDS {
        let entropy = vm.board.entropy();
        vm.set_int(seed, index, entropy as i32);
    }
    Ok(seed)
}

fn exit<B: System>(vm: &mut Vm<B>, status: i32) -> Stop {
    vm.board.flush();
    vm.exit(status)
}

#[inline(never)]
pub(crate) fn report<B: System>(board: &mut B, bytes: &[u8]) {
    board.write(Stream::Error, bytes);
}

#[inline(never)]
fn report_byte<B: System>(board: &mut B, byte: u8) {
    report(board, &[byte]);
}

#[inline(never)]
fn report_string<B: System>(board: &mut B, memory: crate::Memory, string: Value) {
    report(board, memory.bytes(string));
}

fn had_room(runtime: &mut Runtime, (): ()) -> bool {
    !core::mem::take(&mut runtime.lacked_room)
}

/// Only `Printexc`'s default handler asks this, when it has printed its exception. So any lack of
/// room before now did no harm.
fn debug_info_status(runtime: &mut Runtime, (): ()) -> i32 {
    runtime.lacked_room = false;
    0
}

/// Reports an exception that nothing handled. It allocates nothing, as memory may be the cause.
fn uncaught<B: System>(vm: &mut Vm<B>, exception: Value) -> Stop {
    describe_exception(vm, exception);
    exit(vm, 2)
}

#[inline(always)]
pub(crate) fn describe_exception<B: System>(vm: &mut Vm<B>, exception: Value) {
    let (memory, board) = (vm.memory, &mut vm.board);
    report(board, b"Fatal error: exception ");
    let constructor = match memory.tag(exception) {
        0 => memory.field(exception, 0),
        _ => exception,
    };
    report_string(board, memory, memory.field(constructor, 0));
    if Part::ExceptionArguments.is_linked() && constructor != exception {
        let (mut arguments, mut at) = (exception, exception.address_of(1));
        // A predefined exception such as `Assert_failure` shows its tuple as its arguments.
        if memory.int(constructor, 1) < 0 && memory.has_tag(memory.field(exception, 1), 0) {
            arguments = memory.field(exception, 1);
            at = arguments.0;
        }
        let end = arguments.0 + memory.header(arguments).bytes();
        report_byte(board, b'(');
        while at < end {
            let argument = Value(memory.load(at));
            if argument.is_int() {
                report(
                    board,
                    decimal(argument.as_int(), &mut core::mem::MaybeUninit::uninit()),
                );
            } else if memory.tag(argument) == tag::STRING {
                report_byte(board, b'"');
                report_string(board, memory, argument);
                report_byte(board, b'"');
            } else {
                report_byte(board, b'_');
            }
            at += 4;
            if at < end {
                report_byte(board, b',');
                report_byte(board, b' ');
            }
        }
        report_byte(board, b')');
    }
    report_byte(board, b'\n');
}

crate::primitives! {
    for System;
    executable_name(Unit) -> String, Pure = "caml_sys_executable_name";
    configuration(Unit) -> Any, Pure = "caml_sys_get_config";
    getenv(Unit) -> Never, Local = "caml_sys_getenv" | "caml_sys_unsafe_getenv";
    command(Unit) -> Never, Local = "caml_sys_system_command";
    empty_string(Unit) -> String, Pure
        = "caml_runtime_variant" | "caml_runtime_parameters" | "caml_sys_temp_dir_name";
    zero(Unit) -> Int, Pure
        = "caml_sys_getenv_opt" | "caml_sys_isatty" | "caml_ml_runtime_warnings_enabled";
    ignore(Unit) -> Unit, Pure = "caml_ml_enable_runtime_warnings";
    set_signal(Unit, Unit) -> Int, Pure = "caml_install_signal_handler";
    signal_to_system(Int) -> Int, Pure = "caml_sys_convert_signal_number";
    signal_of_system(Int) -> Int, Pure = "caml_sys_rev_convert_signal_number";
    time(Unit) -> Float, World = "caml_sys_time" | "caml_sys_time_include_children", needs service::CLOCK;
    random_seed(Unit) -> Any, World = "caml_sys_random_seed", needs service::ENTROPY;
    probe(Int, Read) -> Unit, World = "ocaml_riot_probe" as Probe;
    exit(Int) -> Never, World = "caml_sys_exit" as Exit and RaiseNothing;
    had_room(Unit) -> Bool, World = "ocaml_riot_had_room" as HadRoom;
    debug_info_status(Unit) -> Int, World = "caml_ml_debug_info_status";
    uncaught(Inspect) -> Never, World = "ocaml_riot_uncaught" as ReportUncaught and RaiseNothing;
}
