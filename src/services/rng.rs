//! The hardware's random numbers.

use crate::Riot;
use ocaml_riot_bindings::board;

impl board::rng::Rng for Riot {
    fn fill_random(&mut self, bytes: &mut [u8]) {
        // SAFETY: the pointer and the length are those of a slice.
        unsafe { riot_sys::hwrng_read(bytes.as_mut_ptr().cast(), bytes.len() as _) }
    }
}
