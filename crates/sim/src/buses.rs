//! I2C, SPI, UART and ADC, with the limits of an nRF52840 and what the script has attached to them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use ocaml_riot_bindings::adc::Adc;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::gpio::Pin;
use ocaml_riot_bindings::i2c::{I2cBuses, NotInRam, Outcome};
use ocaml_riot_bindings::prescaler::Prescaler;
use ocaml_riot_bindings::spi::{Selected, SpiBuses};
use ocaml_riot_bindings::uart::{Parity, Rates, Received, Uarts};

use crate::i2c_devices::{self, Device, I2cChange};
use crate::trace::Signal;
use crate::world::World;

pub(crate) const I2C_BUSES: u32 = 2;
pub(crate) const ADC_LINES: usize = 8;
/// Port 0 carries the standard streams.
pub(crate) const UARTS: u32 = 3;
const BAUD_RATES: [u32; 16] = [
    1200, 2400, 4800, 9600, 14_400, 19_200, 28_800, 38_400, 57_600, 76_800, 115_200, 230_400,
    250_000, 460_800, 921_600, 1_000_000,
];

/// A bus and an address on it.
pub(crate) type I2cAddress = (u32, u8);

#[derive(Default)]
pub(crate) struct Buses {
    i2c: BTreeMap<I2cAddress, Device>,
    /// Whether the user is known to have heard of the script's `i2c` command.
    i2c_is_explained: bool,
    /// What the device on each chip select answers next. After that it echoes.
    spi_replies: BTreeMap<Pin, VecDeque<u8>>,
    /// The chip selects of devices that have got no byte since they were selected.
    spi_fresh: BTreeSet<Pin>,
    /// Whether a jumper leads each port's output back to its input.
    pub looped_uarts: [bool; UARTS as usize],
    /// Each ADC line's share of the full scale.
    pub analog: [f64; ADC_LINES],
}

impl Buses {
    pub fn change_i2c(&mut self, address: I2cAddress, change: &I2cChange) {
        self.i2c_is_explained = true;
        let device = Device::changed(self.i2c.remove(&address), change);
        self.i2c.extend(device.map(|device| (address, device)));
    }

    pub fn queue_spi_reply(&mut self, chip_select: Pin, reply: &[u8]) {
        self.spi_replies
            .entry(chip_select)
            .or_default()
            .extend(reply);
    }
}

impl I2cBuses for &mut World<'_> {
    fn i2c_count(&mut self) -> u32 {
        I2C_BUSES
    }

    fn i2c_transfer(
        &mut self,
        bus: u32,
        address: u8,
        bytes: &[u8],
        room: &mut [u8],
    ) -> Result<Outcome, NotInRam> {
        self.pass(1);
        if let Some(answer) = self.ask_model(&format!("i2c {bus} {address}"), room.len(), bytes) {
            self.buses.i2c_is_explained = true;
            i2c_devices::fill(room, answer.get(1..).unwrap_or_default());
            return Ok(match answer.first() {
                Some(b'D') => Outcome::Done,
                Some(b'N') => Outcome::Nack,
                Some(b'A') => Outcome::ArbitrationLost,
                Some(b'T') => Outcome::Timeout,
                _ => Outcome::BusError,
            });
        }
        if !std::mem::replace(&mut self.buses.i2c_is_explained, true) {
            self.log(format_args!(
                "nothing is on the I2C bus: attach a device with `i2c {bus} {address:#04x} REGISTER BYTE...` in a --script"
            ));
        }
        let device = self.buses.i2c.get_mut(&(bus, address));
        Ok(device.map_or(Outcome::Nack, |device| device.transfer(bytes, room)))
    }
}

impl SpiBuses for &mut World<'_> {
    fn spi_count(&mut self) -> u32 {
        2
    }

    fn spi_prescaler(&mut self, _bus: u32) -> Prescaler {
        Prescaler {
            clock_hz: 8_000_000,
            whole: 0,
            powers: 0x7f,
        }
    }

    fn spi_selected(&mut self) -> &mut Selected {
        &mut self.chip.spi_selected
    }

    fn acquire_spi(&mut self, _bus: u32, chip_select: Pin, _mode: u8, _hz: u32) {
        self.buses.spi_fresh.insert(chip_select);
    }

    fn release_spi(&mut self, _bus: u32) {}

    fn spi_write(&mut self, _bus: u32, chip_select: Pin, bytes: &[u8]) {
        self.ask_spi_model(chip_select, bytes);
    }

    fn spi_exchange(&mut self, _bus: u32, chip_select: Pin, bytes: &mut [u8]) {
        if let Some(answer) = self.ask_spi_model(chip_select, bytes) {
            i2c_devices::fill(bytes, &answer);
        } else if let Some(replies) = self.buses.spi_replies.get_mut(&chip_select) {
            for byte in bytes {
                *byte = replies.pop_front().unwrap_or(*byte);
            }
        }
    }
}

impl World<'_> {
    fn ask_spi_model(&mut self, chip_select: Pin, bytes: &[u8]) -> Option<Vec<u8>> {
        let is_fresh = self.buses.spi_fresh.remove(&chip_select);
        let device = format!("spi {}", Signal::Pin(chip_select));
        self.ask_model(&device, is_fresh.into(), bytes)
    }

    /// A byte arrives on a UART. A port that is off does not hear it.
    pub fn receive_byte(&mut self, port: u32, byte: u8) {
        if let Some(received) = self.chip.uarts.get_mut(&port) {
            self.chip.queue.lose((!received.push(byte)).into());
            self.chip.woken = true;
        }
    }
}

impl Uarts for &mut World<'_> {
    fn uart_count(&mut self) -> u32 {
        UARTS
    }

    fn uart_rates(&mut self, _port: u32) -> Option<Rates> {
        None
    }

    fn start_uart(&mut self, port: u32, baud: u32) -> Opened {
        if port == 0 {
            return Err(Refusal::Taken);
        }
        if !BAUD_RATES.contains(&baud) {
            return Err(Refusal::Unsupported);
        }
        self.chip.uarts.insert(port, Received::NONE);
        Ok(())
    }

    fn set_uart_frame(&mut self, _port: u32, parity: Parity, _two_stop_bits: bool) -> Opened {
        match parity {
            Parity::NoParity | Parity::Even => Ok(()),
            Parity::Odd => Err(Refusal::Unsupported),
        }
    }

    fn enlarge_uart_buffer(&mut self, port: u32, bytes: usize) -> Opened {
        let received = self.chip.uarts.get_mut(&port).ok_or(Refusal::Missing)?;
        received.move_to(vec![0; bytes]);
        Ok(())
    }

    fn stop_uart(&mut self, port: u32) {
        self.chip.uarts.remove(&port);
    }

    fn send(&mut self, port: u32, bytes: &[u8]) {
        self.pass(1);
        self.log(format_args!("UART{port} \"{}\"", bytes.escape_ascii()));
        self.ask_model(&format!("uart {port}"), 0, bytes);
        if self.buses.looped_uarts[port as usize] {
            bytes.iter().for_each(|&byte| self.receive_byte(port, byte));
        }
    }

    fn receive(&mut self, port: u32) -> Option<u8> {
        self.chip.uarts.get_mut(&port)?.pop()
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
