//! The plans, against a model of how each family's driver picks its divider.

use super::*;

struct Family {
    name: &'static str,
    counter: Counter,
    /// The lowest frequency that the hardware comes near.
    lowest_hz: u32,
    /// From the clock and the rate of ticks that is asked for, the divider that the driver sets.
    divider: fn(u32, u32) -> Option<f64>,
}

const fn counter(mhz: u32, whole: u32, powers: u32, most_ticks: u16, offset: i16) -> Counter {
    let prescaler = Prescaler {
        clock_hz: mhz * 1_000_000,
        whole,
        powers,
    };
    Counter {
        prescaler,
        most_ticks,
        offset,
    }
}

/// The first power of two, up to `2^last`, at which the divided clock is acceptable.
fn first_power(clock: u32, last: u32, accepts: impl Fn(u32) -> bool) -> Option<f64> {
    let shift = (0..=last).find(|shift| accepts(clock >> shift))?;
    Some((1 << shift).into())
}

fn sam0(clock: u32, rate: u32) -> Option<f64> {
    let choices = [
        (512, 1024),
        (128, 256),
        (32, 64),
        (12, 16),
        (6, 8),
        (3, 4),
        (2, 2),
        (1, 1),
    ];
    let (_, divider) = choices
        .into_iter()
        .find(|&(from, _)| clock / rate >= from)?;
    Some(divider.into())
}

const FAMILIES: [Family; 10] = [
    Family {
        name: "nRF52",
        counter: counter(16, 0, 0xff, 32_766, 1),
        lowest_hz: 4,
        divider: |clock, rate| first_power(clock, 7, |real| real.abs_diff(rate) < real / 8),
    },
    Family {
        name: "nRF51",
        counter: counter(16, 0, 0x3ff, 65_535, 0),
        lowest_hz: 1,
        divider: |clock, rate| first_power(clock, 9, |real| real.abs_diff(rate) < rate / 100),
    },
    Family {
        name: "STM32",
        counter: counter(84, 65_536, 0, 65_535, 0),
        lowest_hz: 1,
        divider: |clock, rate| Some((clock / rate).into()),
    },
    Family {
        name: "fast STM32",
        counter: counter(216, 65_536, 0, 65_535, 0),
        lowest_hz: 1,
        divider: |clock, rate| Some((clock / rate).into()),
    },
    Family {
        name: "RP2040",
        counter: counter(125, 255, 0, 65_535, 0),
        lowest_hz: 7,
        divider: |clock, rate| Some(f64::from((16 * clock / rate).min(4095)) / 16.0),
    },
    Family {
        name: "SAM0 TCC",
        counter: counter(48, 0, 0x55f, 65_535, 0),
        lowest_hz: 1,
        divider: sam0,
    },
    Family {
        name: "SAM0 TC",
        counter: counter(48, 0, 0x55f, 255, 0),
        lowest_hz: 164,
        divider: sam0,
    },
    Family {
        name: "Kinetis",
        counter: counter(60, 0, 0xfe, 65_535, 0),
        lowest_hz: 7,
        divider: |clock, rate| first_power(clock, 7, |real| real <= rate),
    },
    Family {
        name: "SAM3",
        counter: counter(84, 255, 0, 65_534, 1),
        lowest_hz: 5,
        divider: |clock, rate| {
            let shift = (0..=10).find(|shift| (clock / rate) >> shift <= 255)?;
            Some(((clock / rate) >> shift << shift).into())
        },
    },
    Family {
        name: "EFM32",
        counter: counter(48, 0, 0x7ff, 65_535, -1),
        lowest_hz: 1,
        divider: |clock, rate| {
            let too_slow = first_power(clock, 11, |real| real <= rate)?;
            (too_slow > 1.0).then_some(too_slow / 2.0)
        },
    },
];

/// The frequency that the program is told, and the one at the pin.
fn start(family: &Family, hz: u32, steps: u32) -> Option<(u32, f64)> {
    let Counter {
        prescaler,
        most_ticks,
        offset,
    } = family.counter;
    let (plan, mut real) = (Plan::new(family.counter, hz, steps)?, 0.0);
    let is_right = plan.carry_out(family.counter, |hz, resolution| {
        let ticks = i32::from(resolution) - i32::from(offset);
        assert!(ticks <= most_ticks.into());
        let rate = hz * u32::from(resolution);
        (family.divider)(prescaler.clock_hz, rate).map_or(0, |divider| {
            real = f64::from(prescaler.clock_hz) / divider / f64::from(ticks);
            prescaler.clock_hz / divider as u32 / u32::from(resolution)
        })
    });
    is_right.then_some((plan.hz(), real))
}

#[test]
fn every_family_reaches_every_frequency_in_its_range() {
    for family in &FAMILIES {
        for hz in (1..25_000).chain((25_000..300_000).step_by(97)) {
            let (name, started) = (family.name, start(family, hz, 1000));
            assert_eq!(started.is_some(), hz >= family.lowest_hz, "{name}, {hz} Hz");
            let Some((told, real)) = started else {
                continue;
            };
            let allowed = if hz < family.lowest_hz * 9 / 8 + 1 {
                0.125
            } else {
                0.011
            };
            assert!(
                (real / f64::from(hz) - 1.0).abs() <= allowed,
                "{name}: {real} for {hz}"
            );
            assert!(
                (real - f64::from(told)).abs() <= 0.5 + real / 5000.0,
                "{name}: {real}, {told}"
            );
        }
    }
}

#[test]
fn common_frequencies_are_exact_on_an_nrf52() {
    for hz in [50, 100, 440, 1000, 5000, 10_000, 25_000] {
        assert_eq!(
            start(&FAMILIES[0], hz, 1000).map(|(told, _)| told),
            Some(hz)
        );
    }
}

#[test]
fn a_short_period_needs_few_steps() {
    let told = |hz, steps| start(&FAMILIES[0], hz, steps).map(|(told, _)| told);
    assert_eq!(told(1_000_000, 16), Some(1_000_000));
    assert_eq!(told(4_000_000, 2), Some(4_000_000));
    for (hz, steps) in [
        (1_000_000, 1000),
        (8_000_000, 2),
        (1 << 30, 1),
        (0, 1),
        (50, 0),
    ] {
        assert_eq!(told(hz, steps), None, "{hz} Hz");
    }
}

#[test]
fn steps_are_scaled_to_ticks() {
    for (steps, ticks, expected) in [
        (1000, 20_000, [0, 5000, 10_000, 20_000]),
        (1000, 255, [0, 64, 128, 255]),
        (4, 65_535, [0, 16_384, 32_768, 65_535]),
        (1 << 29, 65_535, [0, 16_384, 32_768, 65_535]),
    ] {
        let period = Period { steps, ticks };
        assert_eq!(
            [0, steps / 4, steps / 2, steps].map(|high| period.ticks_in(high)),
            expected
        );
    }
}
