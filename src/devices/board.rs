//! The LEDs, and the board as a whole.

use crate::{Riot, glue};
use ocaml_riot_bindings::{board, led};

impl led::Leds for Riot {
    fn led_count(&mut self) -> u32 {
        glue::ocaml_vm_led_count()
    }

    fn set_led(&mut self, led: u32, lit: bool) {
        glue::ocaml_vm_led_set(led, lit);
    }

    fn toggle_led(&mut self, led: u32) {
        glue::ocaml_vm_led_toggle(led);
    }
}

impl board::name::Named for Riot {
    const NAME: &'static str = riot_wrappers::BOARD;
}

#[cfg(feature = "cpuid")]
impl board::cpu_id::CpuId for Riot {
    fn cpu_id_length(&mut self) -> u32 {
        glue::ocaml_vm_cpuid_length()
    }

    fn cpu_id(&mut self, id: &mut [u8]) {
        // SAFETY: `id` has `CPUID_LEN` bytes.
        unsafe { riot_sys::cpuid_get(id.as_mut_ptr().cast()) }
    }
}

#[cfg(feature = "reboot")]
impl board::reboot::Reboot for Riot {
    fn reboot(&mut self) -> ! {
        loop {
            // SAFETY: it has no preconditions.
            unsafe { riot_sys::pm_reboot() }
        }
    }
}

#[cfg(feature = "rng")]
impl board::rng::Rng for Riot {
    fn fill_random(&mut self, bytes: &mut [u8]) {
        // SAFETY: the pointer and the length are those of a slice.
        unsafe { riot_sys::hwrng_read(bytes.as_mut_ptr().cast(), bytes.len() as _) }
    }
}

#[cfg(feature = "watchdog")]
mod watchdog {
    use crate::shared::Flag;
    use ocaml_riot_bindings::claims::{Opened, Refusal};

    static RUNS: Flag = Flag::new(false);

    impl super::board::watchdog::Watchdog for super::Riot {
        fn watchdog_runs(&mut self) -> bool {
            RUNS.get()
        }

        fn start_watchdog(&mut self, timeout_ms: u32) -> Opened {
            if !super::glue::ocaml_vm_watchdog_accepts(timeout_ms) {
                return Err(Refusal::Unsupported);
            }
            // SAFETY: the time-out is within the chip's limits, and it is set before the start.
            unsafe {
                riot_sys::wdt_setup_reboot(0, timeout_ms);
                riot_sys::wdt_start();
            }
            RUNS.set(true);
            Ok(())
        }

        fn kick_watchdog(&mut self) {
            // SAFETY: the watchdog runs.
            unsafe { riot_sys::wdt_kick() }
        }
    }
}
