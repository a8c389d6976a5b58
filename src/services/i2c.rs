//! I2C. `pkg/ocaml_vm/i2c.c` knows what each chip's driver can do.

use crate::glue;
use ocaml_riot_bindings::i2c::{I2cBuses, NotInRam, Outcome};

impl I2cBuses for crate::Riot {
    fn i2c_count(&mut self) -> u32 {
        glue::ocaml_vm_i2c_count()
    }

    fn i2c_transfer(
        &mut self,
        bus: u32,
        address: u8,
        bytes: &[u8],
        room: &mut [u8],
    ) -> Result<Outcome, NotInRam> {
        #[cfg(service = "spi")]
        for (spi, selected) in (0..).zip(ocaml_riot_bindings::spi::SpiBuses::spi_selected(self)) {
            // SAFETY: both buses exist.
            if selected.is_some() && unsafe { glue::ocaml_vm_i2c_is_spi(bus, spi) } {
                return Ok(Outcome::Taken);
            }
        }
        let (length, wanted) = (bytes.len(), room.len());
        // SAFETY: the bus exists, and the pointers and the lengths are those of slices.
        let status = unsafe {
            glue::ocaml_vm_i2c_transfer(
                bus,
                address,
                bytes.as_ptr(),
                length,
                room.as_mut_ptr(),
                wanted,
            )
        };
        Ok(match status.wrapping_neg() as u32 {
            _ if status >= 0 => Outcome::Done,
            riot_sys::ENXIO | riot_sys::EIO => Outcome::Nack,
            riot_sys::EAGAIN => Outcome::ArbitrationLost,
            riot_sys::ETIMEDOUT => Outcome::Timeout,
            riot_sys::EMSGSIZE => Outcome::TooLong,
            riot_sys::EFAULT => return Err(NotInRam),
            _ => Outcome::BusError,
        })
    }
}
