//! The clocks, on ztimer.

#[cfg(feature = "timer")]
mod timer {
    use ocaml_riot_bindings::time::timer::Timer;
    use riot_wrappers::ztimer::{Clock, Ticks};

    impl Timer for crate::Riot {
        fn ticks(&mut self) -> u32 {
            // SAFETY: RIOT sets the clock up before `main`, and `ocaml_vm_run` keeps it counting.
            unsafe { riot_sys::inline::ztimer_now(riot_sys::ZTIMER_MSEC.cast()) }
        }

        fn sleep_ms(&mut self, ms: u32) {
            if ms != 0 {
                Clock::msec().sleep(Ticks(ms));
            }
        }
    }
}

#[cfg(feature = "clock")]
impl ocaml_riot_bindings::time::clock::Clock for crate::Riot {
    fn now_ms(&mut self) -> u64 {
        // SAFETY: RIOT sets the clock up before `main`.
        unsafe { riot_sys::ztimer64_now(riot_sys::ZTIMER64_MSEC) }
    }
}

#[cfg(feature = "micros")]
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
