//! The real-time clock. Its interrupt only notes that the alarm has rung.

use crate::shared::Flag;
use crate::{Riot, events};
use core::ptr::null_mut;
use cty::{c_int, c_void};
use ocaml_riot_bindings::rtc::{Attempt, Date, Refused, Rtc};
use riot_sys::tm;

/// Whether the alarm is the program's. Otherwise C may be using it.
static IS_ARMED: Flag = Flag::new(false);
static HAS_RUNG: Flag = Flag::new(false);

/// The year from which C counts. It counts months from 0.
const FIRST_YEAR: i32 = 1900;

fn to_riot(date: Date) -> tm {
    tm {
        tm_year: date.year - FIRST_YEAR,
        tm_mon: date.month - 1,
        tm_mday: date.day,
        tm_hour: date.hour,
        tm_min: date.minute,
        tm_sec: date.second,
        ..Default::default()
    }
}

fn checked(status: c_int) -> Attempt<()> {
    if status < 0 { Err(Refused) } else { Ok(()) }
}

extern "C" fn on_alarm(_: *mut c_void) {
    HAS_RUNG.set(true);
    events::wake();
}

impl Rtc for Riot {
    fn date(&mut self) -> Attempt<Date> {
        let mut time = tm::default();
        // SAFETY: RIOT starts the clock before `main`, and the driver only fills `time`.
        let status = unsafe { riot_sys::rtc_get_time(&mut time) };
        checked(status)?;
        if time.tm_mday == 0 {
            // Kinetis's driver leaves `time` alone, and returns its count of seconds.
            // SAFETY: it only fills `time`.
            unsafe { riot_sys::rtc_localtime(status as u32, &mut time) };
        }
        Ok(Date {
            year: time.tm_year + FIRST_YEAR,
            month: time.tm_mon + 1,
            day: time.tm_mday,
            hour: time.tm_hour,
            minute: time.tm_min,
            second: time.tm_sec,
        })
    }

    fn set_date(&mut self, date: Date) -> Attempt<()> {
        // SAFETY: the date exists, and the driver keeps no pointer to it.
        checked(unsafe { riot_sys::rtc_set_time(&mut to_riot(date)) })
    }

    fn set_alarm(&mut self, date: Date) -> Attempt<()> {
        IS_ARMED.set(true);
        // SAFETY: the date exists, the driver keeps no pointer to it, and the callback is fit for
        // an interrupt.
        checked(unsafe { riot_sys::rtc_set_alarm(&mut to_riot(date), Some(on_alarm), null_mut()) })
    }

    fn clear_alarm(&mut self) {
        if IS_ARMED.replace(false) {
            // SAFETY: RIOT starts the clock before `main`.
            unsafe { riot_sys::rtc_clear_alarm() }
        }
    }

    fn take_ring(&mut self) -> bool {
        HAS_RUNG.replace(false)
    }
}

/// Leaves no alarm armed. The clock runs on.
pub fn release() {
    Riot.clear_alarm();
}
