//! Serial ports.

use crate::claims::{self, Devices, Kind, Opened, Refusal, status};
use crate::slice;
use ocaml_riot_vm::{Result, Service, Value, Vm};

/// The most bytes for one call of a driver. An nRF52832 counts them in 8 bits.
pub const PIECE: usize = 255;

/// The bytes that can wait on a port unless the program asks for more, and the most that it may ask for.
const USUAL_BUFFER: usize = 128;
const LARGEST_BUFFER: usize = 1 << 16;

/// Bytes that have arrived on one port. A board counts those that do not fit as lost events.
pub struct Received<Room> {
    usual: [u8; USUAL_BUFFER],
    larger: Option<Room>,
    first: usize,
    count: usize,
}

impl<Room: AsMut<[u8]>> Received<Room> {
    pub const NONE: Self = Self {
        usual: [0; _],
        larger: None,
        first: 0,
        count: 0,
    };

    fn ring(&mut self) -> &mut [u8] {
        self.larger.as_mut().map_or(&mut self.usual, Room::as_mut)
    }

    /// Tells whether there was room for the byte.
    pub fn push(&mut self, byte: u8) -> bool {
        let (size, end) = (self.ring().len(), self.first + self.count);
        let fits = self.count < size;
        let index = if end < size { end } else { end - size };
        if fits && let Some(place) = self.ring().get_mut(index) {
            *place = byte;
            self.count += 1;
        }
        fits
    }

    pub fn pop(&mut self) -> Option<u8> {
        self.count = self.count.checked_sub(1)?;
        let first = self.first;
        self.first = if first + 1 < self.ring().len() {
            first + 1
        } else {
            0
        };
        self.ring().get(first).copied()
    }

    /// Moves what is waiting to `room`, which is larger, and gives back any earlier room.
    pub fn move_to(&mut self, mut room: Room) -> Option<Room> {
        let waiting = room
            .as_mut()
            .iter_mut()
            .zip(core::iter::from_fn(|| self.pop()));
        let count = waiting.map(|(place, byte)| *place = byte).count();
        (self.first, self.count) = (0, count);
        self.larger.replace(room)
    }

    pub fn into_room(self) -> Option<Room> {
        self.larger
    }
}

/// The baud rates of a port whose driver takes any: a clock over a whole number between two
/// bounds. `pkg/ocaml_vm/uart.c` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub clock_hz: u32,
    pub least_divider: u32,
    pub largest_divider: u32,
}

impl Rates {
    /// Beyond 4%, the receiver misses the last bit of a byte even if its own clock is perfect.
    fn include(self, baud: u32) -> bool {
        let divider = self.clock_hz / baud;
        (self.least_divider..=self.largest_divider).contains(&divider)
            && self.clock_hz % baud <= self.clock_hz / 25
    }
}

/// In the order of OCaml's `parity_bit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parity {
    NoParity,
    Even,
    Odd,
}

pub trait Uarts: Devices {
    fn uart_count(&mut self) -> u32;
    /// `None` if the driver refuses wrong rates itself.
    fn uart_rates(&mut self, port: u32) -> Option<Rates>;
    /// Starts the port with no parity, one stop bit, and nothing received.
    fn start_uart(&mut self, port: u32, baud: u32) -> Opened;
    fn set_uart_frame(&mut self, port: u32, parity: Parity, two_stop_bits: bool) -> Opened;
    /// Gives the port's [`Received`] this much room, until it stops.
    fn enlarge_uart_buffer(&mut self, port: u32, bytes: usize) -> Opened;
    fn stop_uart(&mut self, port: u32);
    /// There are from 1 to [`PIECE`] bytes.
    fn send(&mut self, port: u32, bytes: &[u8]);
    /// The next byte, if one has arrived. Its arrival ends [`Events::wait`](crate::event::Events::wait).
    fn receive(&mut self, port: u32) -> Option<u8>;
}

/// Stops every port, for when the program has ended.
pub fn release_all<B: Uarts>(board: &mut B) {
    (0..Kind::UART.count as i32)
        .for_each(|port| claims::close(board, Kind::UART, port, B::stop_uart));
}

fn open<B: Uarts>(vm: &mut Vm<B>, port: i32, baud: i32) -> i32 {
    status(claims::open(
        &mut vm.board,
        Kind::UART,
        port,
        |board, port| {
            claims::below(port, board.uart_count())?;
            if baud <= 0
                || (board.uart_rates(port)).is_some_and(|rates| !rates.include(baud as u32))
            {
                return Err(Refusal::Unsupported);
            }
            board.start_uart(port, baud as u32)
        },
    ))
}

fn set_frame<B: Uarts>(vm: &mut Vm<B>, port: i32, parity: i32, stop_bits: i32) -> Result<bool> {
    let port = claims::held(vm, Kind::UART, port)?;
    let parity = match parity {
        1 => Parity::Even,
        2 => Parity::Odd,
        _ => Parity::NoParity,
    };
    Ok(matches!(stop_bits, 1 | 2)
        && vm
            .board
            .set_uart_frame(port, parity, stop_bits == 2)
            .is_ok())
}

fn set_buffer<B: Uarts>(vm: &mut Vm<B>, port: i32, bytes: i32) -> Result<bool> {
    let port = claims::held(vm, Kind::UART, port)?;
    Ok(match bytes as usize {
        0 => false,
        1..=USUAL_BUFFER => true,
        bytes => bytes <= LARGEST_BUFFER && vm.board.enlarge_uart_buffer(port, bytes).is_ok(),
    })
}

fn close<B: Uarts>(vm: &mut Vm<B>, port: i32) {
    claims::close(&mut vm.board, Kind::UART, port, B::stop_uart);
}

fn write<B: Uarts>(
    vm: &mut Vm<B>,
    port: i32,
    bytes: Value,
    position: i32,
    length: i32,
) -> Result<()> {
    let port = claims::held(vm, Kind::UART, port)?;
    let memory = vm.memory();
    let bytes = slice::source(vm, &memory, bytes, position, length)?;
    (bytes.chunks(PIECE)).for_each(|piece| vm.board.send(port, piece));
    Ok(())
}

fn take<B: Uarts>(vm: &mut Vm<B>, port: i32) -> Result<i32> {
    let port = claims::held(vm, Kind::UART, port)?;
    Ok(vm.board.receive(port).map_or(-1, i32::from))
}

pub const SERVICE: Service = Service::named("uart")
    .features(&["periph_uart"])
    .needs(&[&claims::SERVICE]);

ocaml_riot_vm::primitives! {
    for Uarts, needs SERVICE;
    open(Int, Int) -> Int, World = "riot_uart_open";
    set_frame(Int, Int, Int) -> Bool, World = "riot_uart_set_frame";
    set_buffer(Int, Int) -> Bool, World = "riot_uart_set_buffer";
    close(Int) -> Unit, World = "riot_uart_close";
    write(Int, Read, Int, Int) -> Unit, World = "riot_uart_write";
    take(Int) -> Int, World = "riot_uart_take";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_keep_their_order_across_the_wrap_and_a_move() {
        let mut received = Received::<[u8; 200]>::NONE;
        assert!((0..100).all(|byte| received.push(byte) && received.pop() == Some(byte)));
        assert_eq!(
            (0..=255).take_while(|&byte| received.push(byte)).count(),
            128
        );
        assert!(received.move_to([0; 200]).is_none());
        assert_eq!(
            (128..=255).take_while(|&byte| received.push(byte)).count(),
            72
        );
        assert!(core::iter::from_fn(|| received.pop()).eq(0..200));
    }

    #[test]
    fn a_rate_needs_a_divider_that_fits_and_comes_near() {
        let stm32 = |mhz: u32, baud| {
            let rates = Rates {
                clock_hz: mhz * 1_000_000,
                least_divider: 16,
                largest_divider: 65_535,
            };
            rates.include(baud)
        };
        assert!(stm32(84, 2400) && stm32(84, 31_250) && stm32(16, 921_600));
        assert!(!stm32(84, 1200) && !stm32(16, 2_000_000) && !stm32(16, 950_000));
    }
}
