//! The millisecond clock, on ztimer.

#[cfg(not(feature = "gba"))]
impl ocaml_riot_bindings::time::timer::Timer for crate::Riot {
    fn ticks(&mut self) -> u32 {
        // SAFETY: RIOT sets the clock up before `main`, and `ocaml_vm_run` keeps it counting.
        unsafe { riot_sys::inline::ztimer_now(riot_sys::ZTIMER_MSEC.cast()) }
    }

    fn sleep_ms(&mut self, ms: u32) {
        use riot_wrappers::ztimer::{Clock, Ticks};
        if ms != 0 {
            Clock::msec().sleep(Ticks(ms));
        }
    }
}
