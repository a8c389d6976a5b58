//! The watchdog of an nRF52840. Only its own bite or System OFF stops it: it runs on through a reboot.

use ocaml_riot_bindings::board::watchdog::Watchdog;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::restart::reset::Reason;

use crate::chip::Deadline;
use crate::world::{Time, World};

const WATCHDOG: &str = "watchdog";

/// While it runs, its time-out and when it was last kicked.
#[derive(Clone, Copy, Default)]
struct Countdown(Option<(Time, Time)>);

impl World<'_> {
    pub fn is_watched(&self) -> bool {
        self.chip.deadlines.contains_key(WATCHDOG)
    }

    pub fn stop_watchdog(&mut self) {
        *self.state() = Countdown(None);
        self.chip.deadlines.remove(WATCHDOG);
    }

    /// A firmware that takes updates hides the old watchdog, since the program may be another.
    pub fn boot_watchdog(&mut self) {
        if self.slots.has_firmware() {
            self.stop_watchdog();
        }
        self.schedule_watchdog();
    }

    /// Puts the bite among the chip's deadlines, which a reset clears.
    fn schedule_watchdog(&mut self) {
        if let Countdown(Some((timeout, kicked))) = *self.state() {
            let action = |world: &mut World<'_>| {
                world.stop_watchdog();
                world.reset(
                    Reason::Watchdog,
                    format_args!("the watchdog resets the board"),
                )
            };
            let at = kicked + timeout;
            self.chip
                .deadlines
                .insert(WATCHDOG, Deadline { at, action });
        }
    }
}

impl Watchdog for &mut World<'_> {
    fn watchdog_runs(&mut self) -> bool {
        self.chip.has_started_watchdog
    }

    fn start_watchdog(&mut self, timeout_ms: u32) -> Opened {
        if !(2..1 << 17).contains(&timeout_ms) {
            return Err(Refusal::Unsupported);
        }
        let (wanted, Countdown(countdown)) = (Time::from(timeout_ms) * 1000, self.state());
        if countdown.get_or_insert((wanted, 0)).0 != wanted {
            return Err(Refusal::Taken);
        }
        self.chip.has_started_watchdog = true;
        self.kick_watchdog();
        Ok(())
    }

    fn kick_watchdog(&mut self) {
        let now = self.now;
        if let Countdown(Some((_, kicked))) = self.state() {
            *kicked = now;
        }
        self.schedule_watchdog();
    }
}
