//! The clocks of the Game Boy Advance, for which RIOT has no timer driver.
//!
//! Nor does RIOT take interrupts or switch threads there, so sleeping is watching the clock.

use crate::Riot;
use core::ptr::with_exposed_provenance_mut;
use ocaml_riot_bindings::time::{clock::Clock, micros::Micros, timer::Timer};

/// Each of the four timers has a 16-bit count, and then its control bits.
const TIMERS: usize = 0x0400_0100;
const RUNS: u16 = 1 << 7;
/// The timer counts the overflows of the one before it.
const CASCADES: u16 = 1 << 2;

/// The cycles since the first call, of which a second has 2^24.
fn cycles() -> u64 {
    let count = |timer: usize| with_exposed_provenance_mut::<u16>(TIMERS + 4 * timer);
    // SAFETY: these are the timers' registers, which RIOT leaves alone.
    unsafe {
        if count(0).add(1).read_volatile() & RUNS == 0 {
            for timer in (0..4).rev() {
                let control = if timer == 0 { RUNS } else { RUNS | CASCADES };
                count(timer).write_volatile(0);
                count(timer).add(1).write_volatile(control);
            }
        }
        let read = |timer| u64::from(count(timer).read_volatile()) << (16 * timer);
        let upper = || read(3) | read(2) | read(1);
        loop {
            let (before, lowest) = (upper(), read(0));
            if upper() == before {
                return before | lowest;
            }
        }
    }
}

/// 10^6 / 2^24, reduced so that the product lasts for 34 years.
fn microseconds() -> u64 {
    ((cycles() >> 4) * 15_625) >> 14
}

fn sleep(us: u64) {
    let end = microseconds() + us;
    while microseconds() < end {}
}

impl Timer for Riot {
    fn ticks(&mut self) -> u32 {
        self.now_ms() as u32
    }

    fn sleep_ms(&mut self, ms: u32) {
        sleep(1000 * u64::from(ms));
    }
}

impl Clock for Riot {
    fn now_ms(&mut self) -> u64 {
        microseconds() / 1000
    }
}

impl Micros for Riot {
    fn now_us(&mut self) -> u64 {
        microseconds()
    }

    fn sleep_us(&mut self, us: u32) {
        sleep(us.into());
    }
}
