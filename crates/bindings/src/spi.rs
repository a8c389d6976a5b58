//! Devices on SPI buses. A device is claimed by its chip select pin.

use crate::claims::{self, Kind, status};
use crate::gpio::{self, Gpio, Mode, Pin};
use crate::slice;
use embedded_hal::spi::{Operation, SpiDevice};
use ocaml_riot_vm::{Result, Service, Value, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speed {
    Khz100,
    Khz400,
    Mhz1,
    Mhz5,
    Mhz10,
}

#[derive(Clone, Copy, Debug)]
pub struct Device {
    pub bus: u32,
    pub chip_select: Pin,
    /// From 0 to 3.
    pub mode: u8,
    pub speed: Speed,
}

impl Device {
    /// Unpacks the int that `Riot.Spi` makes.
    fn from_ocaml(bits: i32) -> Self {
        Self {
            chip_select: Pin(bits as u32 & 511),
            mode: (bits >> 9 & 3) as u8,
            speed: match bits >> 11 & 7 {
                0 => Speed::Khz100,
                1 => Speed::Khz400,
                2 => Speed::Mhz1,
                3 => Speed::Mhz5,
                _ => Speed::Mhz10,
            },
            bus: (bits >> 14) as u32,
        }
    }
}

pub trait SpiBuses: Gpio {
    fn spi_count(&mut self) -> u32;
    /// Its chip select is an output already. It gets no empty operation, and none but
    /// `Write` and `TransferInPlace`.
    fn spi(&mut self, device: Device) -> impl SpiDevice<Error = core::convert::Infallible>;
}

fn transact<B: SpiBuses>(
    vm: &mut Vm<B>,
    device: i32,
    prefix: &[u8],
    room: &mut [u8],
) -> Result<()> {
    let device = Device::from_ocaml(device);
    gpio::held(vm, device.chip_select.0 as i32)?;
    if device.bus >= vm.board.spi_count() {
        return Err(vm.invalid_argument("Spi: the board has no such bus"));
    }
    let wanted = usize::from(prefix.is_empty())..2 - usize::from(room.is_empty());
    let mut operations = [Operation::Write(prefix), Operation::TransferInPlace(room)];
    if let Some(operations @ [_, ..]) = operations.get_mut(wanted) {
        let Ok(()) = vm.board.spi(device).transaction(operations);
    }
    Ok(())
}

fn open<B: SpiBuses>(vm: &mut Vm<B>, device: i32) -> i32 {
    let device = Device::from_ocaml(device);
    status(gpio::claim(
        &mut vm.board,
        device.chip_select.0 as i32,
        |board, pin| {
            claims::below(device.bus, board.spi_count())?;
            board.configure(pin, Mode::PushPull, true)
        },
    ))
}

fn close<B: SpiBuses>(vm: &mut Vm<B>, device: i32) {
    let pin = Device::from_ocaml(device).chip_select;
    claims::close(&mut vm.board, Kind::PIN, pin.0 as i32, |_, _| ());
}

fn write<B: SpiBuses>(
    vm: &mut Vm<B>,
    device: i32,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<()> {
    let memory = vm.memory();
    let bytes = slice::source(vm, &memory, bytes, position, length)?;
    transact(vm, device, bytes, &mut [])
}

fn transfer<B: SpiBuses>(
    vm: &mut Vm<B>,
    device: i32,
    prefix: Value,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<()> {
    let memory = vm.memory();
    // SAFETY: these are the only views.
    let (prefix, room) = unsafe { slice::exchange(vm, &memory, prefix, bytes, position, length)? };
    transact(vm, device, prefix, room)
}

pub const SERVICE: Service = Service::named("spi")
    .features(&["periph_spi"])
    .needs(&[&crate::gpio::SERVICE]);

ocaml_riot_vm::primitives! {
    for SpiBuses, needs SERVICE;
    open(Int) -> Int, World = "riot_spi_open";
    close(Int) -> Unit, World = "riot_spi_close";
    write(Int, Read, Int, Int) -> Unit, World = "riot_spi_write";
    transfer(Int, Read, Write, Int, Int) -> Unit, World = "riot_spi_transfer";
}
