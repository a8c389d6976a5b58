//! The alarm of the microsecond timers.

use ocaml_riot_bindings::alarm::Alarm;

use crate::chip::Deadline;
use crate::world::{Time, World};

const ALARM: &str = "alarm";

impl Alarm for &mut World<'_> {
    fn hold_alarm_clock(&mut self, _: bool) {
        self.chip.deadlines.remove(ALARM);
    }

    fn alarm_clock(&mut self) -> u32 {
        self.uptime() as u32
    }

    fn set_alarm(&mut self, us: u32) {
        let deadline = Deadline {
            at: self.now + Time::from(us),
            action: |world| world.chip.woken = true,
        };
        self.chip.deadlines.insert(ALARM, deadline);
    }
}
