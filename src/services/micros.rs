//! The microsecond clock, on ztimer and ztimer64.

#[cfg(not(feature = "gba"))]
impl ocaml_riot_bindings::time::micros::Micros for crate::Riot {
    fn now_us(&mut self) -> u64 {
        #[cfg(service = "micros_clock")]
        // SAFETY: RIOT sets the clock up before `main`.
        return unsafe { riot_sys::ztimer64_now(riot_sys::ZTIMER64_USEC) };
        // A program that gets here has the service.
        #[cfg(not(service = "micros_clock"))]
        0
    }

    fn sleep_us(&mut self, us: u32) {
        use riot_wrappers::ztimer::{Clock, Ticks};
        Clock::usec().sleep(Ticks(us));
    }
}
