//! Serial ports. The interrupt only stores the byte.

use crate::shared::Shared;
use crate::{events, glue};
use cty::c_void;
use heapless::LinearMap;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::uart::{Received, Uarts};

/// The input of the open ports.
static INPUT: Shared<LinearMap<u32, Received, 3>> = Shared::new(LinearMap::new());

fn uart(port: u32) -> riot_sys::uart_t {
    // SAFETY: the macro only computes.
    unsafe { riot_sys::macro_UART_DEV(port) }
}

extern "C" fn on_byte(port: *mut c_void, byte: u8) {
    let port = port.addr() as u32;
    // SAFETY: the closure only computes.
    let stored = unsafe { INPUT.with(|input| Some(input.get_mut(&port)?.push_back(byte))) };
    if let Some(stored) = stored {
        events::input_arrived(stored.is_err().into());
    }
}

fn forget(port: u32) {
    // SAFETY: the closure only computes.
    unsafe { INPUT.with(|input| _ = input.remove(&port)) }
}

impl Uarts for crate::Riot {
    fn uart_count(&mut self) -> u32 {
        glue::ocaml_vm_uart_count()
    }

    fn start_uart(&mut self, port: u32, baud: u32) -> Opened {
        // SAFETY: the closure only computes.
        let has_buffer =
            || unsafe { INPUT.with(|input| input.insert(port, Received::new()).is_ok()) };
        if glue::ocaml_vm_uart_is_stdio(port) || !has_buffer() {
            return Err(Refusal::Taken);
        }
        let argument = core::ptr::without_provenance_mut(port as usize);
        // SAFETY: the port exists, and the rate is not zero.
        if unsafe { riot_sys::uart_init(uart(port), baud, Some(on_byte), argument) } < 0 {
            forget(port);
            return Err(Refusal::Unsupported);
        }
        Ok(())
    }

    fn stop_uart(&mut self, port: u32) {
        // SAFETY: the port is on.
        unsafe { riot_sys::uart_poweroff(uart(port)) };
        forget(port);
    }

    fn send(&mut self, port: u32, bytes: &[u8]) {
        // SAFETY: the port is on, and the pointer and the length are those of a slice.
        unsafe { riot_sys::uart_write(uart(port), bytes.as_ptr(), bytes.len() as _) }
    }

    fn receive(&mut self, port: u32) -> Option<u8> {
        // SAFETY: the closure only computes.
        unsafe { INPUT.with(|input| input.get_mut(&port)?.pop_front()) }
    }
}

/// Stops every port.
pub fn release() {
    ocaml_riot_bindings::uart::release_all(&mut crate::Riot);
}
