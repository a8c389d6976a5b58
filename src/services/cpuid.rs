//! The chip's serial number.

use crate::{Riot, glue};
use ocaml_riot_bindings::board;

impl board::cpu_id::CpuId for Riot {
    fn cpu_id_length(&mut self) -> u32 {
        glue::ocaml_vm_cpuid_length()
    }

    fn cpu_id(&mut self, id: &mut [u8]) {
        // SAFETY: `id` has `CPUID_LEN` bytes.
        unsafe { riot_sys::cpuid_get(id.as_mut_ptr().cast()) }
    }
}
