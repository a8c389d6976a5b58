//! Devices on SPI buses. A device is claimed by its chip select pin, which this module drives.

use crate::claims::{self, Kind, Opened, Refusal, status};
use crate::gpio::{self, Gpio, Mode, Pin};
use crate::prescaler::Prescaler;
use crate::slice;
use ocaml_riot_vm::{Result, Service, Value, Vm};

/// The most bytes for one call of a driver. The nRF52832's would cut a longer one up itself, and
/// clock a byte too many if the last piece had only one.
const PIECE: usize = 255;

/// The chip select is low and the bus is locked, until the transaction ends or has to [`give_way`].
#[derive(Clone, Copy)]
pub struct Transaction {
    chip_select: Pin,
    has_bus: bool,
}

/// What goes on at each bus.
pub type Selected = [Option<Transaction>; 8];

pub trait SpiBuses: Gpio {
    fn spi_count(&mut self) -> u32;
    fn spi_prescaler(&mut self, bus: u32) -> Prescaler;
    /// Where the board keeps them for this module.
    fn spi_selected(&mut self) -> &mut Selected;
    /// Locks the bus. `mode` is from 0 to 3, and `hz` is the prescaler's clock over one of its dividers.
    fn acquire_spi(&mut self, bus: u32, chip_select: Pin, mode: u8, hz: u32);
    fn release_spi(&mut self, bus: u32);
    /// The bus is locked, `bytes` is not empty, and the chip select is low and stays so.
    fn spi_write(&mut self, bus: u32, chip_select: Pin, bytes: &[u8]);
    /// The same, and replaces each byte with its answer.
    fn spi_exchange(&mut self, bus: u32, chip_select: Pin, bytes: &mut [u8]);
}

#[derive(Clone, Copy)]
struct Device {
    bus: u32,
    chip_select: Pin,
    mode: u8,
    most_hz: u32,
}

impl Device {
    /// Unpacks the int that `Riot.Spi` makes.
    fn from_ocaml(bits: i32) -> Self {
        let khz: [u16; 8] = [100, 400, 1000, 5000, 10_000, 125, 100, 100];
        Self {
            chip_select: Pin(bits as u32 & 511),
            mode: (bits >> 9 & 3) as u8,
            most_hz: 1000 * u32::from(khz[(bits >> 11 & 7) as usize]),
            bus: (bits >> 14) as u32,
        }
    }

    /// The clock at which the device will be driven.
    fn hz<B: SpiBuses>(self, board: &mut B) -> core::result::Result<u32, Refusal> {
        let buses = board.spi_count().min(board.spi_selected().len() as u32);
        claims::below(self.bus, buses)?;
        fastest(board.spi_prescaler(self.bus), self.most_hz).ok_or(Refusal::Unsupported)
    }

    fn transaction<B: SpiBuses>(self, board: &mut B) -> Option<Transaction> {
        on_bus(board, self.bus).filter(|it| it.chip_select == self.chip_select)
    }

    fn select<B: SpiBuses>(self, board: &mut B) -> Opened {
        let hz = self.hz(board)?;
        // To wait for RIOT's lock would be to wait for this very thread.
        if on_bus(board, self.bus).is_some() {
            return Err(Refusal::Taken);
        }
        // The clock must have gone to its idle level before the device listens.
        board.acquire_spi(self.bus, self.chip_select, self.mode, hz);
        if let Some(place) = board.spi_selected().get_mut(self.bus as usize) {
            *place = Some(Transaction {
                chip_select: self.chip_select,
                has_bus: true,
            });
        }
        board.set_level(self.chip_select, false);
        Ok(())
    }

    fn deselect<B: SpiBuses>(self, board: &mut B) {
        if self.transaction(board).is_some() {
            free(board, self.bus);
        }
    }
}

/// The fastest clock that is not above `most_hz`.
fn fastest(prescaler: Prescaler, most_hz: u32) -> Option<u32> {
    let hz = prescaler.clock_hz / prescaler.divider(prescaler.clock_hz.div_ceil(most_hz));
    (hz <= most_hz).then_some(hz)
}

fn on_bus<B: SpiBuses>(board: &mut B, bus: u32) -> Option<Transaction> {
    *board.spi_selected().get(bus as usize)?
}

/// Unlocks the bus for a C driver that the program has called, which would wait for ever. If that
/// cuts a transaction short, its further transfers are refused.
pub fn give_way<B: SpiBuses>(board: &mut B, bus: u32) {
    if let Some(Some(transaction)) = board.spi_selected().get_mut(bus as usize)
        && core::mem::take(&mut transaction.has_bus)
    {
        let chip_select = transaction.chip_select;
        board.set_level(chip_select, true);
        board.release_spi(bus);
    }
}

fn free<B: SpiBuses>(board: &mut B, bus: u32) {
    give_way(board, bus);
    if let Some(place) = board.spi_selected().get_mut(bus as usize) {
        *place = None;
    }
}

/// Ends every transaction, for when the program has ended.
pub fn release_all<B: SpiBuses>(board: &mut B) {
    (0..board.spi_count()).for_each(|bus| free(board, bus));
}

fn held<B: SpiBuses>(vm: &mut Vm<B>, device: i32) -> Result<Device> {
    let device = Device::from_ocaml(device);
    gpio::held(vm, device.chip_select.0 as i32).map(|_| device)
}

/// Within a transaction of the device, or else as one.
fn transact<B: SpiBuses>(board: &mut B, device: Device, bytes: &[u8], room: &mut [u8]) -> Opened {
    let is_alone = match device.transaction(board) {
        Some(Transaction { has_bus: false, .. }) => return Err(Refusal::Unsupported),
        transaction => transaction.is_none(),
    };
    if bytes.is_empty() && room.is_empty() {
        return Ok(());
    }
    if is_alone {
        device.select(board)?;
    }
    (bytes.chunks(PIECE)).for_each(|piece| board.spi_write(device.bus, device.chip_select, piece));
    (room.chunks_mut(PIECE))
        .for_each(|piece| board.spi_exchange(device.bus, device.chip_select, piece));
    if is_alone {
        free(board, device.bus);
    }
    Ok(())
}

fn open<B: SpiBuses>(vm: &mut Vm<B>, device: i32) -> i32 {
    let device = Device::from_ocaml(device);
    status(gpio::claim(
        &mut vm.board,
        device.chip_select.0 as i32,
        |board, pin| {
            device.hz(board)?;
            // A pin that cannot be an output is as good as missing.
            (board.configure(pin, Mode::PushPull, true)).map_err(|_| Refusal::Missing)
        },
    ))
}

fn close<B: SpiBuses>(vm: &mut Vm<B>, device: i32) {
    let device = Device::from_ocaml(device);
    let pin = device.chip_select.0 as i32;
    claims::close(&mut vm.board, Kind::PIN, pin, |board, _| {
        device.deselect(board)
    });
}

fn select<B: SpiBuses>(vm: &mut Vm<B>, device: i32) -> Result<i32> {
    held(vm, device).map(|device| status(device.select(&mut vm.board)))
}

fn deselect<B: SpiBuses>(vm: &mut Vm<B>, device: i32) {
    Device::from_ocaml(device).deselect(&mut vm.board);
}

fn write<B: SpiBuses>(
    vm: &mut Vm<B>,
    device: i32,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<i32> {
    let (device, memory) = (held(vm, device)?, vm.memory());
    let bytes = slice::source(vm, &memory, bytes, position, length)?;
    Ok(status(transact(&mut vm.board, device, bytes, &mut [])))
}

fn transfer<B: SpiBuses>(
    vm: &mut Vm<B>,
    device: i32,
    prefix: Value,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<i32> {
    let (device, memory) = (held(vm, device)?, vm.memory());
    // SAFETY: these are the only views.
    let (prefix, room) = unsafe { slice::exchange(vm, &memory, prefix, bytes, position, length)? };
    Ok(status(transact(&mut vm.board, device, prefix, room)))
}

pub const SERVICE: Service = Service::named("spi")
    .features(&["periph_spi"])
    .needs(&[&crate::gpio::SERVICE]);

ocaml_riot_vm::primitives! {
    for SpiBuses, needs SERVICE;
    open(Int) -> Int, World = "riot_spi_open";
    close(Int) -> Unit, World = "riot_spi_close";
    select(Int) -> Int, World = "riot_spi_select";
    deselect(Int) -> Unit, World = "riot_spi_deselect";
    write(Int, Read, Int, Int) -> Int, World = "riot_spi_write";
    transfer(Int, Read, Write, Int, Int) -> Int, World = "riot_spi_transfer";
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The clock in kHz at each speed, or 0 where it is refused. `driver` models what
    /// the family's driver makes of the frequency that it is given.
    fn clocks(clock_hz: u32, whole: u32, powers: u32, driver: fn(u32) -> u32) -> [u32; 6] {
        let prescaler = Prescaler {
            clock_hz,
            whole,
            powers,
        };
        [0, 5, 1, 2, 3, 4].map(|speed| {
            let most_hz = Device::from_ocaml(speed << 11).most_hz;
            fastest(prescaler, most_hz).map_or(0, |hz| driver(hz) / 1000)
        })
    }

    /// One bus with a lock that cannot be taken twice, as RIOT's.
    #[derive(Default)]
    struct Board {
        selected: Selected,
        is_locked: bool,
        is_low: bool,
        sent: usize,
    }

    impl claims::Devices for Board {
        fn claims(&mut self) -> &mut claims::Claims {
            unreachable!("only primitives look at claims")
        }
    }

    impl Gpio for Board {
        fn has_pin(&mut self, _: Pin) -> bool {
            true
        }
        fn configure(&mut self, _: Pin, _: Mode, _: bool) -> Opened {
            Ok(())
        }
        fn level(&mut self, _: Pin) -> bool {
            !self.is_low
        }
        fn set_level(&mut self, _: Pin, level: bool) {
            self.is_low = !level;
        }
        fn toggle_level(&mut self, _: Pin) {
            self.is_low = !self.is_low;
        }
        fn button(&mut self, _: u32) -> Option<gpio::Button> {
            None
        }
    }

    impl SpiBuses for Board {
        fn spi_count(&mut self) -> u32 {
            1
        }
        fn spi_prescaler(&mut self, _: u32) -> Prescaler {
            Prescaler {
                clock_hz: 100_000,
                whole: 1,
                powers: 0,
            }
        }
        fn spi_selected(&mut self) -> &mut Selected {
            &mut self.selected
        }
        fn acquire_spi(&mut self, bus: u32, _: Pin, _: u8, _: u32) {
            give_way(self, bus);
            assert!(!core::mem::replace(&mut self.is_locked, true));
        }
        fn release_spi(&mut self, _: u32) {
            assert!(!self.is_low && core::mem::take(&mut self.is_locked));
        }
        fn spi_write(&mut self, _: u32, _: Pin, bytes: &[u8]) {
            assert!(self.is_locked && self.is_low && bytes.len() < 256);
            self.sent += bytes.len();
        }
        fn spi_exchange(&mut self, bus: u32, chip_select: Pin, bytes: &mut [u8]) {
            self.spi_write(bus, chip_select, bytes);
        }
    }

    #[test]
    fn a_c_driver_gets_the_bus_and_the_transaction_is_refused_from_then_on() {
        let (board, device) = (&mut Board::default(), Device::from_ocaml(4));
        assert_eq!(device.select(board), Ok(()));
        assert_eq!(transact(board, device, &[0; 300], &mut [0; 256]), Ok(()));
        for _ in 0..2 {
            board.acquire_spi(0, Pin(9), 0, 100_000);
            board.release_spi(0);
        }
        for bytes in [&b"x"[..], b""] {
            let refused = Err(Refusal::Unsupported);
            assert_eq!(transact(board, device, bytes, &mut []), refused);
        }
        device.deselect(board);
        assert_eq!(transact(board, device, b"x", &mut []), Ok(()));
        assert_eq!((board.sent, board.is_locked), (557, false));
    }

    #[test]
    fn no_family_is_driven_too_fast() {
        let nrf = clocks(8_000_000, 0, 0x7f, |hz| hz);
        assert_eq!(nrf, [0, 125, 250, 1000, 4000, 8000]);
        let stm32 = clocks(42_000_000, 0, 0xff, |hz| {
            let mut clocks = (0..8).map(|shift| 42_000_000 >> shift);
            clocks
                .find(|&clock| clock <= hz)
                .expect("the driver asserts it")
        });
        assert_eq!(stm32, [0, 0, 328, 656, 2625, 5250]);
        let sam0 = clocks(24_000_000, 256, 0, |hz| {
            let register = ((48_000_000 + hz) / (2 * hz) - 1) as u8;
            24_000_000 / (u32::from(register) + 1)
        });
        assert_eq!(sam0, [100, 125, 400, 1000, 4800, 8000]);
        assert_eq!(
            clocks(62_500_000, 256, 0xfff, |hz| hz),
            [61, 122, 398, 992, 4807, 8928]
        );
        let sam3 = clocks(84_000_000, 255, 0, |hz| {
            84_000_000 / u32::from((84_000_000 / hz) as u8)
        });
        assert_eq!(sam3, [0, 0, 400, 1000, 4941, 9333]);
    }
}
