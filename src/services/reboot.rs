//! `Board.reboot`.

use ocaml_riot_bindings::{board, restart::reset::Reason};

impl board::reboot::Reboot for crate::Riot {
    fn reboot(&mut self) -> ! {
        super::release_all();
        crate::restart::reboot(Reason::Reboot)
    }
}
