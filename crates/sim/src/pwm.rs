//! The modulators of an nRF52840, as RIOT drives them.

use ocaml_riot_bindings::prescaler::Prescaler;
use ocaml_riot_bindings::pwm::{Counter, Period, Periods, Pwm};

use crate::world::World;

const CLOCK_HZ: u32 = 16_000_000;

impl Pwm for &mut World<'_> {
    fn pwm_count(&mut self) -> u32 {
        2
    }

    fn pwm_counter(&mut self, _device: u32) -> Counter {
        Counter {
            prescaler: Prescaler {
                clock_hz: CLOCK_HZ,
                whole: 0,
                powers: 0xff,
            },
            most_ticks: 32_766,
            offset: 1,
        }
    }

    fn pwm_periods(&mut self) -> &mut Periods {
        &mut self.chip.pwm_periods
    }

    fn start_pwm(&mut self, device: u32, hz: u32, resolution: u16) -> u32 {
        let resolution = u32::from(resolution);
        let mut clocks = (0..8).map(|shift| CLOCK_HZ >> shift);
        let Some(clock) = clocks.find(|clock| clock.abs_diff(hz * resolution) < clock / 8) else {
            return 0;
        };
        let ticks = resolution - 1;
        self.log(format_args!(
            "PWM{device} at {} Hz",
            (clock + ticks / 2) / ticks
        ));
        clock / resolution
    }

    fn stop_pwm(&mut self, device: u32) {
        self.log(format_args!("PWM{device} off"));
    }

    fn pwm_channels(&mut self, _device: u32) -> u32 {
        4
    }

    /// The log tells what the pin does, in the program's steps.
    fn set_pwm(&mut self, device: u32, channel: u8, high_ticks: u16) {
        self.pass(1);
        let Period { steps, ticks } = self.chip.pwm_periods[device as usize];
        let high = (f64::from(high_ticks) * f64::from(steps) / f64::from(ticks)).round();
        self.log(format_args!(
            "PWM{device}.{channel} high for {high} of {steps}"
        ));
    }
}
