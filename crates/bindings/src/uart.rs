//! Serial ports.

use crate::claims::{self, Devices, Kind, Opened, Refusal, status};
use crate::slice;
use ocaml_riot_vm::{Result, Service, Value, Vm};

/// Bytes that have arrived on one port. A board counts those that do not fit as lost events.
pub type Received = heapless::Deque<u8, 128>;

pub trait Uarts: Devices {
    fn uart_count(&mut self) -> u32;
    /// Starts the port with nothing received.
    fn start_uart(&mut self, port: u32, baud: u32) -> Opened;
    fn stop_uart(&mut self, port: u32);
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
            // Drivers divide by the rate.
            if baud <= 0 {
                return Err(Refusal::Unsupported);
            }
            board.start_uart(port, baud as u32)
        },
    ))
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
    if !bytes.is_empty() {
        vm.board.send(port, bytes);
    }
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
    close(Int) -> Unit, World = "riot_uart_close";
    write(Int, Read, Int, Int) -> Unit, World = "riot_uart_write";
    take(Int) -> Int, World = "riot_uart_take";
}
