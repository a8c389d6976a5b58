//! The millisecond clock that never wraps, on ztimer64.

#[cfg(not(feature = "gba"))]
impl ocaml_riot_bindings::time::clock::Clock for crate::Riot {
    fn now_ms(&mut self) -> u64 {
        // SAFETY: RIOT sets the clock up before `main`.
        unsafe { riot_sys::ztimer64_now(riot_sys::ZTIMER64_MSEC) }
    }
}
