//! The microsecond clock, on ztimer64.

#[cfg(not(feature = "gba"))]
impl ocaml_riot_bindings::time::micros::Micros for crate::Riot {
    fn now_us(&mut self) -> u64 {
        // SAFETY: RIOT sets the clock up before `main`.
        unsafe { riot_sys::ztimer64_now(riot_sys::ZTIMER64_USEC) }
    }

    fn sleep_us(&mut self, us: u32) {
        use riot_wrappers::ztimer::{Clock, Ticks};
        Clock::usec().sleep(Ticks(us));
    }
}
