//! Pin interrupts. No two armed pins share an interrupt line: RIOT would give it to the later
//! one without a word.

use crate::claims::{self, Kind, Opened, Refusal, status};
use crate::event::{Events, Source};
use crate::gpio::{self, Gpio, Mode, Pin};
use ocaml_riot_vm::{Result, Service, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Rising,
    Falling,
    Both,
}

/// The value of an edge's event: the new level, and above it the low bits of the microsecond clock.
pub fn event_value(level: bool, us: u32) -> i32 {
    (us << 1 | u32::from(level)) as i32
}

pub trait Edges: Gpio + Events {
    /// The line that the pin's interrupt takes, or why it can have none.
    fn interrupt_line(&mut self, pin: Pin) -> core::result::Result<u32, Refusal>;

    /// From now on, posts an [`event_value`] from [`Source::pin`] at each such edge. The pin may
    /// be armed already.
    fn arm(&mut self, pin: Pin, mode: Mode, edge: Edge) -> Opened;

    fn disarm(&mut self, pin: Pin);
}

fn try_arm<B: Edges>(board: &mut B, pin: Pin, mode: Mode, edge: Edge) -> Opened {
    let line = board.interrupt_line(pin)?;
    for other in (0..Kind::EDGE.count).filter(|&other| other != pin.0) {
        if board.claims().holds(Kind::EDGE, other) && board.interrupt_line(Pin(other)) == Ok(line) {
            return Err(Refusal::Taken);
        }
    }
    board.arm(pin, mode, edge)?;
    board.claims().set(Kind::EDGE, pin.0, true);
    Ok(())
}

fn release<B: Edges>(board: &mut B, pin: i32) {
    claims::close(board, Kind::EDGE, pin, |board, pin| {
        board.disarm(Pin(pin));
        board.with_queue(|queue| queue.forget(Source::pin(Pin(pin))));
    });
}

/// Disarms every pin, for when the program has ended.
pub fn release_all<B: Edges>(board: &mut B) {
    (0..Kind::EDGE.count as i32).for_each(|pin| release(board, pin));
}

fn arm<B: Edges>(vm: &mut Vm<B>, pin: i32, mode: i32, edges: i32) -> Result<i32> {
    let pin = gpio::held(vm, pin)?;
    let edge = match edges {
        1 => Edge::Rising,
        2 => Edge::Falling,
        _ => Edge::Both,
    };
    Ok(status(try_arm(
        &mut vm.board,
        pin,
        Mode::from_ocaml(mode),
        edge,
    )))
}

fn disarm<B: Edges>(vm: &mut Vm<B>, pin: i32) {
    release(&mut vm.board, pin);
}

pub const SERVICE: Service = Service::named("edge")
    .features(&["periph_gpio_irq"])
    .needs(&[&crate::event::SERVICE, &gpio::SERVICE]);

ocaml_riot_vm::primitives! {
    for Edges, needs SERVICE;
    arm(Int, Int, Int) -> Int, World = "riot_edge_arm";
    disarm(Int) -> Unit, World = "riot_edge_disarm";
}
