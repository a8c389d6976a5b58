//! Resetting the board.

use crate::Riot;
use ocaml_riot_bindings::board;

// `pkg/ocaml_vm/reboot.c` defines it.
unsafe extern "C" {
    safe fn ocaml_vm_reboot();
}

impl board::reboot::Reboot for Riot {
    fn reboot(&mut self) -> ! {
        super::release_all();
        loop {
            ocaml_vm_reboot();
        }
    }
}
