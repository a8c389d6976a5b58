//! The real-time clock. It starts with the first second of 2020, and runs on through resets.

use ocaml_riot_bindings::rtc::{Attempt, Date, Refused, Rtc};
use ocaml_riot_bindings::wall::{Setting, Wall};

use crate::chip::Deadline;
use crate::world::{Time, World};

const ALARM: &str = "rtc";
const SECOND: Time = 1_000_000;

#[derive(Default)]
struct Clock {
    /// The seconds that it was last set to, and when that was.
    set_to: u64,
    set_at: Time,
    has_rung: bool,
}

/// The clock counts seconds from this Unix time.
const START_OF_2020: i64 = 1_577_836_800;

fn to_seconds(date: Date) -> u64 {
    (date.to_unix() - START_OF_2020) as u64
}

impl Wall for &mut World<'_> {
    fn wall_setting(&mut self) -> Setting {
        self.chip.wall
    }

    fn keep_wall_setting(&mut self, setting: Setting) {
        self.chip.wall = setting;
    }

    fn rtc(&mut self) -> Option<&mut dyn Rtc> {
        Some(self)
    }
}

impl Rtc for &mut World<'_> {
    fn date(&mut self) -> Attempt<Date> {
        self.pass(1);
        let Clock { set_to, set_at, .. } = *self.state();
        let seconds = set_to + (self.now - set_at) / SECOND;
        Date::from_unix(START_OF_2020 + seconds as i64).ok_or(Refused)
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
