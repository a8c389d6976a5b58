//! SPI. The wrappers' driver needs the microsecond timer, which would then never stop.

use super::gpio::gpio;
use crate::{Riot, glue};
use core::ptr;
use ocaml_riot_bindings::gpio::Pin;
use ocaml_riot_bindings::prescaler::Prescaler;
use ocaml_riot_bindings::spi::{Selected, SpiBuses};

/// Leaves the chip select low. Not every driver can do without being told of one.
///
/// # Safety
/// The bus is locked, `out` has `length` bytes, and so has `into` unless it is null.
unsafe fn transfer(bus: u32, chip_select: Pin, out: *const u8, into: *mut u8, length: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        let (bus, pin) = (riot_sys::macro_SPI_DEV(bus), gpio(chip_select));
        riot_sys::spi_transfer_bytes(bus, pin as _, true, out.cast(), into.cast(), length as _);
    }
}

impl SpiBuses for Riot {
    fn spi_count(&mut self) -> u32 {
        glue::ocaml_vm_spi_count()
    }

    fn spi_prescaler(&mut self, bus: u32) -> Prescaler {
        // SAFETY: the bus exists.
        unsafe { glue::ocaml_vm_spi_prescaler(bus) }
    }

    fn spi_selected(&mut self) -> &mut Selected {
        static mut SELECTED: Selected = [None; _];
        let selected = &raw mut SELECTED;
        // SAFETY: only the VM's thread has a `Riot`, one at a time, and the result borrows it.
        unsafe { &mut *selected }
    }

    fn acquire_spi(&mut self, bus: u32, chip_select: Pin, mode: u8, hz: u32) {
        // SAFETY: the bus, the pin, the mode and the clock exist.
        unsafe { glue::ocaml_vm_spi_acquire(bus, gpio(chip_select), mode.into(), hz) }
    }

    fn release_spi(&mut self, bus: u32) {
        // SAFETY: this thread has locked the bus.
        unsafe { riot_sys::spi_release(riot_sys::macro_SPI_DEV(bus)) }
    }

    fn spi_write(&mut self, bus: u32, chip_select: Pin, bytes: &[u8]) {
        // SAFETY: the bus is locked, and this is a slice.
        unsafe {
            transfer(
                bus,
                chip_select,
                bytes.as_ptr(),
                ptr::null_mut(),
                bytes.len(),
            )
        }
    }

    fn spi_exchange(&mut self, bus: u32, chip_select: Pin, bytes: &mut [u8]) {
        let start = bytes.as_mut_ptr();
        // SAFETY: the bus is locked, and this is a slice.
        unsafe { transfer(bus, chip_select, start, start, bytes.len()) }
    }
}

/// For `pkg/ocaml_vm/spi.c`, which calls it only on the VM's thread.
#[unsafe(no_mangle)]
extern "C" fn ocaml_vm_spi_give_way(bus: cty::c_uint) {
    ocaml_riot_bindings::spi::give_way(&mut Riot, bus);
}

/// Unlocks every bus.
pub fn release() {
    ocaml_riot_bindings::spi::release_all(&mut Riot);
}
