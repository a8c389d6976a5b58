//! Which devices the program has open.

use ocaml_riot_bindings::claims::{Claims, Devices};

impl Devices for crate::Riot {
    #[inline(always)]
    fn claims(&mut self) -> &mut Claims {
        static mut CLAIMS: Claims = Claims::NONE;
        let claims = &raw mut CLAIMS;
        // SAFETY: only the VM's thread has a `Riot`, one at a time, and the result borrows it.
        unsafe { &mut *claims }
    }
}

/// Comes after every `release`, since those look at the claims. Outputs keep their levels.
pub fn forget_claims() {
    *crate::Riot.claims() = Claims::NONE;
}
