//! SPI. The wrappers' driver needs the microsecond timer, which would then never stop.

use super::gpio::gpio;
use crate::glue;
use core::convert::Infallible;
use core::ptr;
use embedded_hal::spi::{ErrorType, Operation, SpiDevice};
use ocaml_riot_bindings::spi::{Device, SpiBuses};

struct Transactions(Device);

impl ErrorType for Transactions {
    type Error = Infallible;
}

impl SpiDevice for Transactions {
    fn transaction(&mut self, operations: &mut [Operation<'_, u8>]) -> Result<(), Infallible> {
        let Device {
            bus,
            chip_select: pin,
            mode,
            speed,
        } = self.0;
        let mut left = operations.len();
        // SAFETY: the bus and the pin exist, the bus is held throughout, and each transfer is
        // of one slice that is not empty.
        unsafe {
            glue::ocaml_vm_spi_acquire(bus, pin.port(), pin.number(), mode.into(), speed as u32);
            let bus = riot_sys::macro_SPI_DEV(bus);
            for operation in operations {
                let (out, into, length) = match operation {
                    Operation::Write(bytes) => (bytes.as_ptr(), ptr::null_mut(), bytes.len()),
                    Operation::TransferInPlace(bytes) => {
                        let start = bytes.as_mut_ptr();
                        (start.cast_const(), start, bytes.len())
                    }
                    _ => unreachable!("the bindings use no other operation"),
                };
                left -= 1;
                riot_sys::spi_transfer_bytes(
                    bus,
                    gpio(pin) as _,
                    left != 0,
                    out.cast(),
                    into.cast(),
                    length as _,
                );
            }
            riot_sys::spi_release(bus);
        }
        Ok(())
    }
}

impl SpiBuses for crate::Riot {
    fn spi_count(&mut self) -> u32 {
        glue::ocaml_vm_spi_count()
    }

    fn spi(&mut self, device: Device) -> impl SpiDevice<Error = Infallible> {
        Transactions(device)
    }
}
