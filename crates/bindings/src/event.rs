//! The queue between interrupts and the event loop, which is written in OCaml.
//!
//! Whatever an interrupt offers is either queued or counted as lost.

use crate::gpio::Pin;
use heapless::Deque;
use ocaml_riot_vm::{Result, Service, Value, Vm};

/// How many events can wait.
pub const CAPACITY: usize = 32;

/// Where an event comes from: a pin, or one of the 256 channels that C posts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source(u16);

impl Source {
    pub const fn pin(pin: Pin) -> Self {
        Self(pin.0 as u16)
    }

    pub const fn channel(channel: u8) -> Self {
        Self(512 + channel as u16)
    }
}

#[derive(Default)]
pub struct Queue {
    events: Deque<(Source, i32), CAPACITY>,
    lost: u32,
}

impl Queue {
    pub const fn new() -> Self {
        Self {
            events: Deque::new(),
            lost: 0,
        }
    }

    /// Queues an event, and tells whether there was room.
    pub fn post(&mut self, source: Source, value: i32) -> bool {
        let queued = self.events.push_back((source, value)).is_ok();
        self.lose(u32::from(!queued));
        queued
    }

    /// Counts what was dropped elsewhere, such as input that found its buffer full.
    pub fn lose(&mut self, count: u32) {
        self.lost = self.lost.saturating_add(count);
    }

    /// Drops the events of a source that was switched off, lest its next user get them.
    pub(crate) fn forget(&mut self, source: Source) {
        for _ in 0..self.events.len() {
            if let Some(event) = self.events.pop_front().filter(|event| event.0 != source) {
                _ = self.events.push_back(event);
            }
        }
    }

    /// As much of the count as an OCaml int holds. The rest stays for the next call.
    fn take_lost(&mut self) -> u32 {
        let taken = self.lost.min(Value::MAX_INT as u32);
        self.lost -= taken;
        taken
    }
}

pub trait Events {
    /// Lends the queue, while no interrupt can touch it.
    fn with_queue<R>(&mut self, f: impl FnOnce(&mut Queue) -> R) -> R;

    /// Sleeps until the time-out, an event or input. It returns at once if one of the latter
    /// has come since the last call, so none is missed between a look at the queue and the sleep.
    fn wait(&mut self, timeout_ms: Option<u32>);
}

fn source<B: Events>(vm: &mut Vm<B>, (): ()) -> i32 {
    let first = vm.board.with_queue(|queue| queue.events.front().copied());
    first.map_or(-1, |(source, _)| source.0.into())
}

fn take<B: Events>(vm: &mut Vm<B>, (): ()) -> i32 {
    let first = vm.board.with_queue(|queue| queue.events.pop_front());
    first.map_or(0, |(_, value)| value)
}

fn lost<B: Events>(vm: &mut Vm<B>, (): ()) -> i32 {
    vm.board.with_queue(Queue::take_lost) as i32
}

fn wait<B: Events>(vm: &mut Vm<B>, timeout_ms: i32) -> Result<()> {
    // After a step of the collector the loop looks again, and comes back with a fresh time-out.
    if !vm.collect_before_sleeping(true)? {
        vm.board.wait(timeout_ms.try_into().ok());
    }
    Ok(())
}

pub const SERVICE: Service = Service::named("event").modules(&["ztimer_msec"]);

ocaml_riot_vm::primitives! {
    for Events, needs SERVICE;
    source(Unit) -> Int, World = "riot_event_source";
    take(Unit) -> Int, World = "riot_event_take";
    lost(Unit) -> Int, World = "riot_event_lost";
    wait(Int) -> Unit, World = "riot_event_wait";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_queued_in_order_or_counted() {
        let mut queue = Queue::new();
        let queued = (0..10_000)
            .filter(|&n| queue.post(Source::channel(0), n))
            .count();
        assert_eq!(queued, CAPACITY);
        assert_eq!(queue.take_lost() as usize, 10_000 - CAPACITY);
        assert_eq!(queue.take_lost(), 0);
        assert!(
            queue
                .events
                .iter()
                .map(|event| event.1)
                .eq(0..CAPACITY as i32)
        );
    }

    #[test]
    fn a_count_beyond_an_ocaml_int_comes_in_parts() {
        let mut queue = Queue::new();
        queue.lose(Value::MAX_INT as u32 + 5);
        assert_eq!(queue.take_lost(), Value::MAX_INT as u32);
        assert_eq!(queue.take_lost(), 5);
    }

    #[test]
    fn forgetting_a_source_keeps_the_others_in_order() {
        let mut queue = Queue::new();
        for n in 0..9 {
            queue.post(Source::channel(n % 3), n.into());
        }
        queue.forget(Source::channel(1));
        assert!(
            queue
                .events
                .iter()
                .map(|event| event.1)
                .eq([0, 2, 3, 5, 6, 8])
        );
    }
}
