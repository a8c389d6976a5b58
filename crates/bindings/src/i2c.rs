//! I2C buses. OCaml names a device as `128 * bus + address`.

use crate::claims::{self, Devices, Kind, status};
use crate::slice;
use ocaml_riot_vm::{Memory, Result, Runtime, Service, Value, Vm};

/// How a transfer ended. OCaml's `outcome` has the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    Nack,
    ArbitrationLost,
    Timeout,
    BusError,
    /// The chip cannot make so long a transfer, and did not begin.
    TooLong,
    /// An SPI transaction holds the hardware that this bus shares.
    Taken,
}

/// The chip would send these bytes only from RAM, and did not begin.
pub struct NotInRam;

pub trait I2cBuses: Devices {
    fn i2c_count(&mut self) -> u32;

    /// Writes `bytes` and then, after a repeated start, fills `room`. An empty part is left out.
    /// If both are empty, it finds out in the least intrusive way whether the device answers.
    fn i2c_transfer(
        &mut self,
        bus: u32,
        address: u8,
        bytes: &[u8],
        room: &mut [u8],
    ) -> core::result::Result<Outcome, NotInRam>;
}

/// No chip's counter is known to go further.
fn check_length(runtime: &mut Runtime, length: i32) -> Result<()> {
    match length {
        1..=65_535 => Ok(()),
        _ => Err(runtime.invalid_argument("I2c: a transfer has 1 to 65535 bytes")),
    }
}

fn transfer<'heap, B: I2cBuses>(
    vm: &mut Vm<B>,
    memory: &'heap Memory,
    device: i32,
    mut bytes: &'heap [u8],
    room: &mut [u8],
) -> Result<i32> {
    let (bus, address) = (
        claims::held(vm, Kind::I2C, device >> 7)?,
        device as u8 & 127,
    );
    loop {
        match vm.board.i2c_transfer(bus, address, bytes, room) {
            Ok(outcome) => return Ok(outcome as i32),
            Err(NotInRam) => bytes = vm.scratch_copy(memory, bytes)?,
        }
    }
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
    check_length(vm, length)?;
    let memory = vm.memory();
    let bytes = slice::source(vm, &memory, bytes, position, length)?;
    transfer(vm, &memory, device, bytes, &mut [])
}

fn read<B: I2cBuses>(
    vm: &mut Vm<B>,
    device: i32,
    prefix: Value,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<i32> {
    check_length(vm, length)?;
    let memory = vm.memory();
    // SAFETY: these are the only views.
    let (prefix, room) = unsafe { slice::exchange(vm, &memory, prefix, bytes, position, length)? };
    check_length(vm, prefix.len().max(1) as i32)?;
    transfer(vm, &memory, device, prefix, room)
}

fn probe<B: I2cBuses>(vm: &mut Vm<B>, device: i32) -> Result<i32> {
    let memory = vm.memory();
    transfer(vm, &memory, device, &[], &mut [])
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
    probe(Int) -> Int, World = "riot_i2c_probe";
}
