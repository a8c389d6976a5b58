//! Serial ports. The interrupt only stores the byte.

use crate::shared::Shared;
use crate::{events, glue};
use cty::c_void;
use heapless::LinearMap;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::uart::{Parity, Rates, Received, Uarts};

/// A larger buffer, from C's heap. It holds the function that frees it, so that a firmware which
/// asks for none links no allocator.
struct Room {
    bytes: &'static mut [u8],
    free: unsafe extern "C" fn(*mut c_void),
}

impl Room {
    fn new(length: usize) -> Option<Self> {
        unsafe extern "C" {
            safe fn calloc(count: usize, size: usize) -> *mut c_void;
            fn free(block: *mut c_void);
        }
        let start = core::ptr::NonNull::new(calloc(length, 1))?;
        // SAFETY: the block is new, cleared and so long, and is freed only with the room.
        let bytes = unsafe { core::slice::from_raw_parts_mut(start.as_ptr().cast(), length) };
        Some(Self { bytes, free })
    }
}

impl AsMut<[u8]> for Room {
    fn as_mut(&mut self) -> &mut [u8] {
        self.bytes
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        // SAFETY: the block came from `calloc`, and nothing refers to it any more.
        unsafe { (self.free)(core::mem::take(&mut self.bytes).as_mut_ptr().cast()) }
    }
}

/// The input of the open ports.
static INPUT: Shared<LinearMap<u32, Received<Room>, 3>> = Shared::new(LinearMap::new());

fn uart(port: u32) -> riot_sys::uart_t {
    // SAFETY: the macro only computes.
    unsafe { riot_sys::macro_UART_DEV(port) }
}

extern "C" fn on_byte(port: *mut c_void, byte: u8) {
    let port = port.addr() as u32;
    // SAFETY: the closure only computes.
    let stored = unsafe { INPUT.with(|input| Some(input.get_mut(&port)?.push(byte))) };
    if let Some(stored) = stored {
        events::input_arrived((!stored).into());
    }
}

fn forget(port: u32) {
    // SAFETY: the closure only computes. The room is freed after it, since that may block.
    drop(unsafe { INPUT.with(|input| input.remove(&port)?.into_room()) });
}

impl Uarts for crate::Riot {
    fn uart_count(&mut self) -> u32 {
        glue::ocaml_vm_uart_count()
    }

    fn uart_rates(&mut self, port: u32) -> Option<Rates> {
        // SAFETY: the port exists.
        Some(unsafe { glue::ocaml_vm_uart_rates(port) }).filter(|rates| rates.clock_hz != 0)
    }

    fn start_uart(&mut self, port: u32, baud: u32) -> Opened {
        // SAFETY: the closure only computes.
        let has_buffer =
            || unsafe { INPUT.with(|input| input.insert(port, Received::NONE).is_ok()) };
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

    fn set_uart_frame(&mut self, port: u32, parity: Parity, two_stop_bits: bool) -> Opened {
        // SAFETY: the port is on.
        let is_set = unsafe { glue::ocaml_vm_uart_set_frame(port, parity as _, two_stop_bits) };
        is_set.then_some(()).ok_or(Refusal::Unsupported)
    }

    fn enlarge_uart_buffer(&mut self, port: u32, bytes: usize) -> Opened {
        let room = Room::new(bytes).ok_or(Refusal::Unsupported)?;
        // SAFETY: the closure only computes. Whichever room is left over is freed after it.
        drop(unsafe {
            INPUT.with(|input| match input.get_mut(&port) {
                Some(received) => received.move_to(room),
                None => Some(room),
            })
        });
        Ok(())
    }

    fn stop_uart(&mut self, port: u32) {
        // SAFETY: the port is on.
        unsafe { glue::ocaml_vm_uart_stop(port) };
        forget(port);
    }

    fn send(&mut self, port: u32, bytes: &[u8]) {
        // SAFETY: the port is on, and the pointer and the length are those of a slice.
        unsafe { riot_sys::uart_write(uart(port), bytes.as_ptr(), bytes.len() as _) }
    }

    fn receive(&mut self, port: u32) -> Option<u8> {
        // SAFETY: the closure only computes.
        unsafe { INPUT.with(|input| input.get_mut(&port)?.pop()) }
    }
}

/// Stops every port.
pub fn release() {
    ocaml_riot_bindings::uart::release_all(&mut crate::Riot);
}
