//! The board's devices, each compiled only if the program reaches it.

#[cfg(feature = "adc")]
mod adc;
mod board;
#[cfg(feature = "gpio")]
mod gpio;
#[cfg(feature = "i2c")]
mod i2c;
#[cfg(feature = "pwm")]
mod pwm;
#[cfg(feature = "saul")]
mod saul;
#[cfg(feature = "spi")]
mod spi;
#[cfg(feature = "uart")]
mod uart;

#[cfg(feature = "devices")]
impl ocaml_riot_bindings::claims::Devices for crate::Riot {
    #[inline(always)]
    fn claims(&mut self) -> &mut ocaml_riot_bindings::claims::Claims {
        use ocaml_riot_bindings::claims::Claims;
        static mut CLAIMS: Claims = Claims::NONE;
        let claims = &raw mut CLAIMS;
        // SAFETY: only the VM's thread has a `Riot`, one at a time, and the result borrows it.
        unsafe { &mut *claims }
    }
}

/// Leaves no interrupt armed and nothing claimed. Outputs keep their levels. A bus is locked only
/// during a transfer.
pub fn release_all() {
    #[cfg(feature = "edge")]
    ocaml_riot_bindings::edge::release_all(&mut crate::Riot);
    #[cfg(feature = "uart")]
    ocaml_riot_bindings::uart::release_all(&mut crate::Riot);
    #[cfg(feature = "pwm")]
    ocaml_riot_bindings::pwm::release_all(&mut crate::Riot);
    #[cfg(feature = "devices")]
    core::mem::take(ocaml_riot_bindings::claims::Devices::claims(
        &mut crate::Riot,
    ));
}
