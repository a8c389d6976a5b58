//! I2C buses. OCaml names a device as `128 * bus + address`.

use crate::claims::{self, Devices, Kind, status};
use crate::slice;
use embedded_hal::i2c::{Error, ErrorKind, I2c};
use ocaml_riot_vm::{Result, Runtime, Service, Value, Vm};

/// How a board reports a time-out, for which embedded-hal has no kind.
pub const TIMEOUT: ErrorKind = ErrorKind::Other;

pub trait I2cBuses: Devices {
    fn i2c_count(&mut self) -> u32;
    /// It gets one write, one read, or a write and then a read, each of 1 to 255 bytes.
    fn i2c(&mut self, bus: u32) -> impl I2c;
}

/// Several of RIOT's drivers assert this range instead of checking it.
fn check_length(runtime: &mut Runtime, length: i32) -> Result<()> {
    match length {
        1..=255 => Ok(()),
        _ => Err(runtime.invalid_argument("I2c: a transfer has 1 to 255 bytes")),
    }
}

/// How a transfer ended: OCaml's `outcome`.
enum Outcome {
    Done,
    Nack,
    ArbitrationLost,
    Timeout,
    BusError,
}

fn outcome(result: core::result::Result<(), impl Error>) -> i32 {
    let outcome = match result.map_err(|error| error.kind()) {
        Ok(()) => Outcome::Done,
        Err(ErrorKind::NoAcknowledge(_)) => Outcome::Nack,
        Err(ErrorKind::ArbitrationLoss) => Outcome::ArbitrationLost,
        Err(TIMEOUT) => Outcome::Timeout,
        Err(_) => Outcome::BusError,
    };
    outcome as i32
}

fn locate<B: I2cBuses>(vm: &mut Vm<B>, device: i32) -> Result<(u32, u8)> {
    Ok((
        claims::held(vm, Kind::I2C, device >> 7)?,
        device as u8 & 127,
    ))
}

fn open<B: I2cBuses>(vm: &mut Vm<B>, bus: i32) -> i32 {
    status(claims::open(&mut vm.board, Kind::I2C, bus, |board, bus| {
        claims::below(bus, board.i2c_count())
    }))
}

fn close<B: I2cBuses>(vm: &mut Vm<B>, bus: i32) {
    claims::close(&mut vm.board, Kind::I2C, bus, |_, _| ());
}

fn write<B: I2cBuses>(
    vm: &mut Vm<B>,
    device: i32,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<i32> {
    let (bus, address) = locate(vm, device)?;
    check_length(vm, length)?;
    let memory = vm.memory();
    let bytes = slice::source(vm, &memory, bytes, position, length)?;
    Ok(outcome(vm.board.i2c(bus).write(address, bytes)))
}

fn read<B: I2cBuses>(
    vm: &mut Vm<B>,
    device: i32,
    prefix: Value,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<i32> {
    let (bus, address) = locate(vm, device)?;
    check_length(vm, length)?;
    let memory = vm.memory();
    // SAFETY: these are the only views.
    let (prefix, room) = unsafe { slice::exchange(vm, &memory, prefix, bytes, position, length)? };
    if prefix.is_empty() {
        return Ok(outcome(vm.board.i2c(bus).read(address, room)));
    }
    check_length(vm, prefix.len() as i32)?;
    Ok(outcome(vm.board.i2c(bus).write_read(address, prefix, room)))
}

pub const SERVICE: Service = Service::named("i2c")
    .features(&["periph_i2c"])
    .needs(&[&claims::SERVICE]);

ocaml_riot_vm::primitives! {
    for I2cBuses, needs SERVICE;
    open(Int) -> Int, World = "riot_i2c_open";
    close(Int) -> Unit, World = "riot_i2c_close";
    write(Int, Read, Int, Int) -> Int, World = "riot_i2c_write";
    read(Int, Read, Write, Int, Int) -> Int, World = "riot_i2c_read";
}
