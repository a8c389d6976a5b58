//! Pulse-width modulators. The program counts a period in steps of its own choosing. The hardware
//! counts it in ticks, as many as it can, and this module converts.

use crate::claims::{self, Devices, Kind, status};
use crate::prescaler::Prescaler;
use ocaml_riot_vm::{Result, Service, Vm};

/// With this many ticks, every share of a period is right to within a hundredth of the period.
const ENOUGH_TICKS: u32 = 50;

/// A modulator's counter. `pkg/ocaml_vm/pwm.c` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    pub prescaler: Prescaler,
    /// The most ticks in a period.
    pub most_ticks: u16,
    /// What to add to the ticks of a period to get the driver's resolution. Some are off by one.
    pub offset: i16,
}

/// The length of a period in both measures. It is zero for a modulator that does not run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    pub steps: u32,
    pub ticks: u16,
}

impl Period {
    pub const NONE: Self = Self { steps: 0, ticks: 0 };

    /// The nearest number of ticks.
    fn ticks_in(self, steps: u32) -> u16 {
        // Dropping the bits that no counter has keeps the product within 32 bits.
        let excess = 16u32.saturating_sub(self.steps.leading_zeros());
        let (part, whole) = (
            steps.min(self.steps) >> excess,
            (self.steps >> excess).max(1),
        );
        ((part * u32::from(self.ticks) + whole / 2) / whole) as u16
    }
}

pub type Periods = [Period; Kind::PWM.count as usize];

pub trait Pwm: Devices {
    fn pwm_count(&mut self) -> u32;
    fn pwm_counter(&mut self, device: u32) -> Counter;
    /// Where the board keeps them for this module.
    fn pwm_periods(&mut self) -> &mut Periods;
    /// RIOT's `pwm_init`: the driver picks a divider by the product of the two numbers, which is
    /// not above the clock. It gives the divided clock over `resolution`, or 0 if it does not start.
    fn start_pwm(&mut self, device: u32, hz: u32, resolution: u16) -> u32;
    /// The modulator runs. This leaves its pins low, and its channels at zero for the next start.
    fn stop_pwm(&mut self, device: u32);
    fn pwm_channels(&mut self, device: u32) -> u32;
    fn set_pwm(&mut self, device: u32, channel: u8, high_ticks: u16);
}

/// How a counter comes nearest to a frequency.
#[derive(Clone, Copy)]
struct Plan {
    tick_hz: u32,
    ticks: u32,
}

impl Plan {
    /// `None` if the frequency would be off by over an eighth, or a period would be too coarse.
    fn new(counter: Counter, hz: u32, steps: u32) -> Option<Self> {
        let (clock_hz, most) = (counter.prescaler.clock_hz, counter.most_ticks.into());
        let divider = counter
            .prescaler
            .divider(clock_hz.checked_div(hz)?.div_ceil(most));
        let tick_hz = clock_hz / divider;
        // Drivers take whole hertz. A long period is rounded down, so that it fits into a slow one.
        let ticks = match tick_hz / hz {
            ..256 => (tick_hz + hz / 2) / hz,
            ticks @ ..32_768 => ticks,
            // One less leaves room for the offset.
            ticks => ticks - 1,
        }
        .min(most);
        // No counter works with fewer than three.
        let is_fine = steps != 0 && ticks >= steps.clamp(3, ENOUGH_TICKS);
        let wanted_tick_hz = hz * ticks;
        (is_fine && tick_hz.abs_diff(wanted_tick_hz) <= wanted_tick_hz / 8)
            .then_some(Self { tick_hz, ticks })
    }

    fn hz(self) -> u32 {
        (self.tick_hz + self.ticks / 2) / self.ticks
    }

    /// Tells whether `start`, which is [`Pwm::start_pwm`], has taken the planned divider. Some
    /// drivers round to a faster one and some to a slower, so each side of the frequency is tried.
    /// The EFM32's takes the next faster one even if the frequency is exact, so it must be undercut.
    fn carry_out(self, counter: Counter, mut start: impl FnMut(u32, u16) -> u32) -> bool {
        let resolution = self.ticks.wrapping_add_signed(counter.offset.into());
        let below = self.tick_hz / resolution;
        // Below one hertz, a start could not be told from a refusal.
        below != 0
            && [below, below + 1, below - 1].into_iter().any(|hz| {
                (1..=counter.prescaler.clock_hz).contains(&(hz * resolution))
                    && start(hz, resolution as u16) == below
            })
    }
}

fn period<B: Pwm>(board: &mut B, device: u32) -> &mut Period {
    &mut board.pwm_periods()[(device % Kind::PWM.count) as usize]
}

fn stop<B: Pwm>(board: &mut B, device: u32) {
    if core::mem::take(period(board, device)).ticks != 0 {
        board.stop_pwm(device);
    }
}

/// Stops every modulator, for when the program has ended.
pub fn release_all<B: Pwm>(board: &mut B) {
    (0..Kind::PWM.count as i32).for_each(|device| claims::close(board, Kind::PWM, device, stop));
}

fn open<B: Pwm>(vm: &mut Vm<B>, device: i32) -> i32 {
    status(claims::open(
        &mut vm.board,
        Kind::PWM,
        device,
        |board, device| claims::below(device, board.pwm_count()),
    ))
}

fn close<B: Pwm>(vm: &mut Vm<B>, device: i32) {
    claims::close(&mut vm.board, Kind::PWM, device, stop);
}

/// Gives the frequency reached, or 0.
fn start<B: Pwm>(vm: &mut Vm<B>, device: i32, hz: i32, steps: i32) -> Result<i32> {
    let device = claims::held(vm, Kind::PWM, device)?;
    let (board, steps) = (&mut vm.board, steps.max(0) as u32);
    let counter = board.pwm_counter(device);
    let Some(plan) = Plan::new(counter, hz.max(0) as u32, steps) else {
        return Ok(0);
    };
    let is_right = plan.carry_out(counter, |hz, resolution| {
        let reached = board.start_pwm(device, hz, resolution);
        if reached != 0 {
            let ticks = plan.ticks as u16;
            *period(board, device) = Period { steps, ticks };
        }
        reached
    });
    Ok(if is_right { plan.hz() as i32 } else { 0 })
}

fn channels<B: Pwm>(vm: &mut Vm<B>, device: i32) -> Result<i32> {
    claims::held(vm, Kind::PWM, device).map(|device| vm.board.pwm_channels(device) as i32)
}

fn set<B: Pwm>(vm: &mut Vm<B>, device: i32, channel: i32, high_steps: i32) -> Result<()> {
    if !(0..channels(vm, device)?).contains(&channel) {
        return Err(vm.invalid_argument("Pwm: the modulator has no such channel"));
    }
    let period = *period(&mut vm.board, device as u32);
    if period.ticks != 0 {
        let high_ticks = period.ticks_in(high_steps as u32);
        vm.board.set_pwm(device as u32, channel as u8, high_ticks);
    }
    Ok(())
}

/// A modulator that stops hands its pins to the GPIO driver.
pub const SERVICE: Service = Service::named("pwm")
    .features(&["periph_gpio", "periph_pwm"])
    .needs(&[&claims::SERVICE]);

ocaml_riot_vm::primitives! {
    for Pwm, needs SERVICE;
    open(Int) -> Int, World = "riot_pwm_open";
    close(Int) -> Unit, World = "riot_pwm_close";
    start(Int, Int, Int) -> Int, World = "riot_pwm_start";
    channels(Int) -> Int, World = "riot_pwm_channels";
    set(Int, Int, Int) -> Unit, World = "riot_pwm_set";
}

#[cfg(test)]
mod tests;
