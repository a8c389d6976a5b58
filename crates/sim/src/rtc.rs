//! The real-time clock. It starts with the first second of 2020, and runs on through resets.

use ocaml_riot_bindings::rtc::{Attempt, Date, Refused, Rtc, YEARS, days_in_month};

use crate::chip::Deadline;
use crate::world::{Time, World};

const ALARM: &str = "rtc";
const SECOND: Time = 1_000_000;
const SECONDS_IN_DAY: u64 = 86_400;

#[derive(Default)]
struct Clock {
    /// The seconds that it was last set to, and when that was.
    set_to: u64,
    set_at: Time,
    has_rung: bool,
}

/// The year, number and seconds of each month that the clock can reach.
fn months() -> impl Iterator<Item = (i32, i32, u64)> {
    let seconds = |year, month| days_in_month(year, month) as u64 * SECONDS_IN_DAY;
    (*YEARS.start()..)
        .flat_map(move |year| (1..=12).map(move |month| (year, month, seconds(year, month))))
}

fn to_seconds(date: Date) -> u64 {
    let earlier = months().take_while(|&(year, month, _)| (year, month) < (date.year, date.month));
    let into_month = (((date.day - 1) * 24 + date.hour) * 60 + date.minute) * 60 + date.second;
    earlier.map(|(_, _, seconds)| seconds).sum::<u64>() + into_month as u64
}

fn from_seconds(mut seconds: u64) -> Date {
    for (year, month, length) in months() {
        if seconds < length {
            let seconds = seconds as i32;
            let (minutes, hours) = (seconds / 60, seconds / 3600);
            return Date {
                year,
                month,
                day: hours / 24 + 1,
                hour: hours % 24,
                minute: minutes % 60,
                second: seconds % 60,
            };
        }
        seconds -= length;
    }
    unreachable!("the months have no end")
}

impl Rtc for &mut World<'_> {
    fn date(&mut self) -> Attempt<Date> {
        self.pass(1);
        let Clock { set_to, set_at, .. } = *self.state();
        Ok(from_seconds(set_to + (self.now - set_at) / SECOND))
    }

    fn set_date(&mut self, date: Date) -> Attempt<()> {
        let now = self.now;
        let clock = self.state::<Clock>();
        (clock.set_to, clock.set_at) = (to_seconds(date), now);
        Ok(())
    }

    /// As on a QN908x, a date that has come already is refused.
    fn set_alarm(&mut self, date: Date) -> Attempt<()> {
        self.clear_alarm();
        let Clock { set_to, set_at, .. } = *self.state();
        let at = set_at + to_seconds(date).saturating_sub(set_to) * SECOND;
        if at <= self.now {
            return Err(Refused);
        }
        let action = |world: &mut World<'_>| {
            world.state::<Clock>().has_rung = true;
            world.chip.woken = true;
        };
        self.chip.deadlines.insert(ALARM, Deadline { at, action });
        Ok(())
    }

    fn clear_alarm(&mut self) {
        self.chip.deadlines.remove(ALARM);
    }

    fn take_ring(&mut self) -> bool {
        std::mem::take(&mut self.state::<Clock>().has_rung)
    }
}
