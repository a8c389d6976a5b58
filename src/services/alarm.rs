//! The alarm of the microsecond timers, on ztimer.

use crate::shared::Flag;
use ocaml_riot_bindings::alarm::Alarm;
use riot_sys::{ZTIMER_USEC, ztimer_t};

extern "C" fn ring(_: *mut cty::c_void) {
    crate::events::wake();
}

static mut TIMER: ztimer_t = ztimer_t {
    callback: Some(ring),
    // SAFETY: a timer that is not set is all zeros.
    ..unsafe { core::mem::zeroed() }
};

static IS_HELD: Flag = Flag::new(false);

impl Alarm for crate::Riot {
    fn hold_alarm_clock(&mut self, hold: bool) {
        if IS_HELD.replace(hold) != hold {
            // SAFETY: RIOT sets the clock up before `main`, and only ztimer changes the timer.
            unsafe { riot_sys::ztimer_remove(ZTIMER_USEC, &raw mut TIMER) };
            crate::glue::ocaml_vm_hold_microseconds(hold);
        }
    }

    fn alarm_clock(&mut self) -> u32 {
        // SAFETY: RIOT sets the clock up before `main`.
        unsafe { riot_sys::inline::ztimer_now(ZTIMER_USEC.cast()) }
    }

    fn set_alarm(&mut self, us: u32) {
        // SAFETY: likewise, and the timer is a static.
        unsafe { riot_sys::ztimer_set(ZTIMER_USEC, &raw mut TIMER, us) };
    }
}

/// Lets the clock stop.
pub fn release() {
    crate::Riot.hold_alarm_clock(false);
}
