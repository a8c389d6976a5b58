//! I2C. The wrappers' driver does not compile where C's enums are ints, as on native and RISC-V.

use cty::c_int;
use embedded_hal::i2c::{ErrorKind, ErrorType, I2c, NoAcknowledgeSource, Operation};
use ocaml_riot_bindings::i2c::{I2cBuses, TIMEOUT};

struct Bus(riot_sys::i2c_t);

impl ErrorType for Bus {
    type Error = ErrorKind;
}

fn check(status: c_int) -> Result<(), ErrorKind> {
    match status.wrapping_neg() as u32 {
        _ if status >= 0 => Ok(()),
        riot_sys::ENXIO => Err(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Address)),
        riot_sys::EIO => Err(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Data)),
        riot_sys::EAGAIN => Err(ErrorKind::ArbitrationLoss),
        riot_sys::ETIMEDOUT => Err(TIMEOUT),
        _ => Err(ErrorKind::Bus),
    }
}

impl I2c for Bus {
    fn transaction(
        &mut self,
        address: u8,
        operations: &mut [Operation<'_>],
    ) -> Result<(), ErrorKind> {
        let (bus, address, mut left) = (self.0, address.into(), operations.len());
        // SAFETY: the bus exists and is held throughout, and each transfer is of one slice of a
        // length that the drivers accept.
        unsafe {
            riot_sys::i2c_acquire(bus);
            let result = operations.iter_mut().try_for_each(|operation| {
                left -= 1;
                let flags = if left == 0 {
                    0
                } else {
                    riot_sys::i2c_flags_t_I2C_NOSTOP as _
                };
                check(match operation {
                    Operation::Write(bytes) => riot_sys::i2c_write_bytes(
                        bus,
                        address,
                        bytes.as_ptr().cast(),
                        bytes.len() as _,
                        flags,
                    ),
                    Operation::Read(room) => riot_sys::i2c_read_bytes(
                        bus,
                        address,
                        room.as_mut_ptr().cast(),
                        room.len() as _,
                        flags,
                    ),
                })
            });
            riot_sys::i2c_release(bus);
            result
        }
    }
}

impl I2cBuses for crate::Riot {
    fn i2c_count(&mut self) -> u32 {
        crate::glue::ocaml_vm_i2c_count()
    }

    fn i2c(&mut self, bus: u32) -> impl I2c {
        // SAFETY: the macro only computes.
        Bus(unsafe { riot_sys::macro_I2C_DEV(bus) })
    }
}
