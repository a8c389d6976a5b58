//! I2C, SPI, UART, ADC and PWM, with what the script has attached to them.

use std::collections::{BTreeMap, VecDeque};
use std::convert::Infallible;

use embedded_hal::i2c::{self, ErrorKind, NoAcknowledgeSource};
use embedded_hal::spi;
use ocaml_riot_bindings::adc::Adc;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::gpio::{Gpio, Pin};
use ocaml_riot_bindings::i2c::I2cBuses;
use ocaml_riot_bindings::pwm::Pwm;
use ocaml_riot_bindings::spi::{Device, SpiBuses};
use ocaml_riot_bindings::uart::{Received, Uarts};

use crate::world::World;

pub(crate) const I2C_BUSES: u32 = 2;
pub(crate) const ADC_LINES: usize = 8;
/// Port 0 carries the standard streams.
pub(crate) const UARTS: u32 = 3;

/// A bus and an address on it.
pub(crate) type I2cAddress = (u32, u8);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum I2cChange {
    /// Attaches the device if need be, and sets its registers from this one on.
    Store(u8, Vec<u8>),
    Detach,
}

/// The commonest kind of I2C device: the first byte written selects a register, and every
/// other byte moves on to the next.
struct Registers {
    bytes: [u8; 256],
    selected: u8,
}

impl Registers {
    fn next(&mut self) -> &mut u8 {
        let index = self.selected;
        self.selected = index.wrapping_add(1);
        &mut self.bytes[usize::from(index)]
    }

    fn store(&mut self, first: u8, bytes: &[u8]) {
        self.selected = first;
        bytes.iter().for_each(|&byte| *self.next() = byte);
    }
}

#[derive(Default)]
pub(crate) struct Buses {
    i2c: BTreeMap<I2cAddress, Registers>,
    /// Whether the user is known to have heard of the script's `i2c` command.
    i2c_is_explained: bool,
    /// What the device on each chip select answers next. After that it echoes.
    spi_replies: BTreeMap<Pin, VecDeque<u8>>,
    /// Each ADC line's share of the full scale.
    pub analog: [f64; ADC_LINES],
}

impl Buses {
    pub fn change_i2c(&mut self, address: I2cAddress, change: &I2cChange) {
        self.i2c_is_explained = true;
        let I2cChange::Store(first, bytes) = change else {
            self.i2c.remove(&address);
            return;
        };
        let device = self.i2c.entry(address).or_insert(Registers {
            bytes: [0; 256],
            selected: 0,
        });
        let selected = device.selected;
        device.store(*first, bytes);
        device.selected = selected;
    }

    pub fn queue_spi_reply(&mut self, chip_select: Pin, reply: &[u8]) {
        self.spi_replies
            .entry(chip_select)
            .or_default()
            .extend(reply);
    }
}

struct I2cBus<'w, 'a>(&'w mut World<'a>, u32);

impl i2c::ErrorType for I2cBus<'_, '_> {
    type Error = ErrorKind;
}

impl i2c::I2c for I2cBus<'_, '_> {
    fn transaction(
        &mut self,
        address: u8,
        operations: &mut [i2c::Operation<'_>],
    ) -> Result<(), ErrorKind> {
        let Self(world, bus) = self;
        world.pass(1);
        if !std::mem::replace(&mut world.buses.i2c_is_explained, true) {
            world.log(format_args!(
                "nothing is on the I2C bus: attach a device with `i2c {bus} {address:#04x} REGISTER BYTE...` in a --script"
            ));
        }
        let absent = ErrorKind::NoAcknowledge(NoAcknowledgeSource::Address);
        let device = world.buses.i2c.get_mut(&(*bus, address)).ok_or(absent)?;
        for operation in operations {
            match operation {
                i2c::Operation::Write([]) => {}
                i2c::Operation::Write([first, bytes @ ..]) => device.store(*first, bytes),
                i2c::Operation::Read(room) => room.fill_with(|| *device.next()),
            }
        }
        Ok(())
    }
}

impl I2cBuses for &mut World<'_> {
    fn i2c_count(&mut self) -> u32 {
        I2C_BUSES
    }

    fn i2c(&mut self, bus: u32) -> impl i2c::I2c {
        I2cBus(self, bus)
    }
}

struct SpiDevice<'w, 'a>(&'w mut World<'a>, Pin);

impl spi::ErrorType for SpiDevice<'_, '_> {
    type Error = Infallible;
}

impl spi::SpiDevice for SpiDevice<'_, '_> {
    fn transaction(&mut self, operations: &mut [spi::Operation<'_, u8>]) -> Result<(), Infallible> {
        let Self(world, chip_select) = self;
        world.set_level(*chip_select, false);
        let replies = world.buses.spi_replies.entry(*chip_select).or_default();
        for operation in operations {
            if let spi::Operation::TransferInPlace(bytes) = operation {
                for byte in bytes.iter_mut() {
                    *byte = replies.pop_front().unwrap_or(*byte);
                }
            }
        }
        world.set_level(*chip_select, true);
        Ok(())
    }
}

impl SpiBuses for &mut World<'_> {
    fn spi_count(&mut self) -> u32 {
        2
    }

    fn spi(&mut self, device: Device) -> impl spi::SpiDevice<Error = Infallible> {
        SpiDevice(self, device.chip_select)
    }
}

impl World<'_> {
    /// A byte arrives on a UART. A port that is off does not hear it.
    pub fn receive_byte(&mut self, port: u32, byte: u8) {
        if let Some(received) = self.chip.uarts.get_mut(&port) {
            self.chip
                .queue
                .lose(received.push_back(byte).is_err().into());
            self.chip.woken = true;
        }
    }
}

impl Uarts for &mut World<'_> {
    fn uart_count(&mut self) -> u32 {
        UARTS
    }

    fn start_uart(&mut self, port: u32, _baud: u32) -> Opened {
        if port == 0 {
            return Err(Refusal::Taken);
        }
        self.chip.uarts.insert(port, Received::new());
        Ok(())
    }

    fn stop_uart(&mut self, port: u32) {
        self.chip.uarts.remove(&port);
    }

    fn send(&mut self, port: u32, bytes: &[u8]) {
        self.pass(1);
        self.log(format_args!("UART{port} \"{}\"", bytes.escape_ascii()));
    }

    fn receive(&mut self, port: u32) -> Option<u8> {
        self.chip.uarts.get_mut(&port)?.pop_front()
    }
}

impl Adc for &mut World<'_> {
    fn adc_count(&mut self) -> u32 {
        ADC_LINES as u32
    }

    fn start_adc(&mut self, _line: u32) -> Opened {
        Ok(())
    }

    fn sample(&mut self, line: u32, bits: u32) -> Option<u32> {
        self.pass(1);
        let ratio = self.buses.analog[line as usize];
        matches!(bits, 8 | 10 | 12).then(|| (ratio * f64::from((1 << bits) - 1)).round() as u32)
    }
}

impl Pwm for &mut World<'_> {
    fn pwm_count(&mut self) -> u32 {
        2
    }

    fn start_pwm(&mut self, device: u32, hz: u32, steps: u16) -> u32 {
        if hz * u32::from(steps) > 16_000_000 {
            return 0;
        }
        self.chip.pwm_steps.insert(device, steps);
        self.log(format_args!("PWM{device} at {hz} Hz"));
        hz
    }

    fn stop_pwm(&mut self, device: u32) {
        if self.chip.pwm_steps.remove(&device).is_some() {
            self.log(format_args!("PWM{device} off"));
        }
    }

    fn pwm_channels(&mut self, _device: u32) -> u32 {
        4
    }

    fn set_pwm(&mut self, device: u32, channel: u8, high_steps: u16) {
        self.pass(1);
        let steps = self.chip.pwm_steps.get(&device).copied().unwrap_or(0);
        self.log(format_args!(
            "PWM{device}.{channel} high for {high_steps} of {steps}"
        ));
    }
}
