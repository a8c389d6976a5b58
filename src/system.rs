//! What the Stdlib needs: RIOT's stdio, the time and entropy.
//!
//! A program that reaches one of these methods has its service, so the other answers are never given.

use crate::Riot;
use ocaml_riot_vm::{Stream, System};

impl System for Riot {
    const HAS_OBSERVER: bool = cfg!(all(riot_has = "shell", riot_has = "ztimer_usec"));

    fn write(&mut self, _stream: Stream, bytes: &[u8]) {
        #[cfg(service = "crash")]
        if _stream == Stream::Error {
            ocaml_riot_bindings::restart::crash::Crashes::report(self).overhear(bytes);
        }
        print(bytes);
    }

    /// One byte at a time, so that the Stdlib holds nothing back from `Riot.Console`.
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        match buffer {
            #[cfg(service = "stdin")]
            [first, ..] => crate::services::stdin::read_decoded().map_or(0, |byte| {
                *first = byte;
                1
            }),
            _ => 0,
        }
    }

    #[cfg(service = "stdin")]
    fn set_binary_input(&mut self, binary: bool) {
        crate::services::stdin::with_input(|input| input.is_binary = binary);
    }

    fn uptime_us(&mut self) -> u64 {
        #[cfg(service = "clock")]
        return 1000 * ocaml_riot_bindings::time::clock::Clock::now_ms(self);
        #[cfg(not(service = "clock"))]
        0
    }

    #[cfg(all(feature = "monitor", riot_has = "ztimer_usec"))]
    fn stopwatch(&mut self) -> Option<extern "C" fn() -> u32> {
        crate::TIMES_PAUSES.then_some(crate::services::monitor::microseconds)
    }

    #[cfg(feature = "monitor")]
    fn c_stack(&mut self) -> Option<[u32; 2]> {
        crate::services::monitor::c_stack()
    }

    #[cfg(all(feature = "monitor", riot_has = "shell", riot_has = "ztimer_usec"))]
    fn observer(&mut self) -> Option<&'static ocaml_riot_vm::monitor::Observer> {
        Some(&crate::shell::OBSERVER)
    }

    fn entropy(&mut self) -> u32 {
        #[cfg(service = "entropy")]
        // SAFETY: RIOT seeds the generator before `main`.
        return unsafe { riot_sys::random_uint32() };
        #[cfg(not(service = "entropy"))]
        0
    }

    #[cfg(service = "files")]
    fn files(&mut self) -> Option<&mut dyn ocaml_riot_vm::Files> {
        crate::services::files::mounted(self)
    }
}

/// Writes to stdio, from any thread.
pub fn print(mut bytes: &[u8]) {
    while !bytes.is_empty() {
        let length = bytes.len().min(ocaml_riot_bindings::uart::PIECE);
        // SAFETY: the slice has that many bytes.
        let written = unsafe { riot_sys::stdio_write(bytes.as_ptr().cast(), length as _) };
        // A backend that takes nothing has nobody listening.
        let Ok(written @ 1..) = usize::try_from(written) else {
            return;
        };
        bytes = bytes.get(written..).unwrap_or_default();
    }
}
