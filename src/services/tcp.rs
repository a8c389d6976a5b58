//! TCP, through `tcp_gnrc.c` or `tcp_lwip.c`.

use super::net::RawEndpoint;
use cty::c_int;
use ocaml_riot_bindings::network::Endpoint;
use ocaml_riot_bindings::network::tcp::{Condition, Tcp};

// Each is the trait's method of that name, and relies on what the trait promises of its numbers.
unsafe extern "C" {
    safe fn ocaml_vm_tcp_connect(to: &RawEndpoint) -> c_int;
    safe fn ocaml_vm_tcp_condition(connection: usize) -> c_int;
    safe fn ocaml_vm_tcp_peer(connection: usize, peer: &mut RawEndpoint);
    safe fn ocaml_vm_tcp_is_readable(connection: usize) -> bool;
    safe fn ocaml_vm_tcp_is_writable(connection: usize) -> bool;
    fn ocaml_vm_tcp_receive(connection: usize, room: *mut u8, length: usize) -> usize;
    fn ocaml_vm_tcp_transmit(connection: usize, bytes: *const u8, length: usize) -> usize;
    safe fn ocaml_vm_tcp_reset(connection: usize);
    safe fn ocaml_vm_tcp_disconnect(connection: usize);
    safe fn ocaml_vm_tcp_is_delivering() -> bool;
    safe fn ocaml_vm_tcp_listen(listener: usize, port: u16) -> bool;
    safe fn ocaml_vm_tcp_listening_port(listener: usize) -> u16;
    safe fn ocaml_vm_tcp_has_client(listener: usize) -> bool;
    safe fn ocaml_vm_tcp_accept(listener: usize) -> c_int;
    safe fn ocaml_vm_tcp_unlisten(listener: usize);
}

impl Tcp for crate::Riot {
    fn connect(&mut self, to: Endpoint) -> Option<usize> {
        ocaml_vm_tcp_connect(&to.into()).try_into().ok()
    }

    fn condition(&mut self, connection: usize) -> Option<Condition> {
        let number = u8::try_from(ocaml_vm_tcp_condition(connection)).ok()?;
        // SAFETY: `network.h` numbers the conditions alike, as a test checks.
        Some(unsafe { core::mem::transmute::<u8, Condition>(number) })
    }

    fn peer(&mut self, connection: usize) -> Endpoint {
        let mut peer = RawEndpoint::default();
        ocaml_vm_tcp_peer(connection, &mut peer);
        (&peer).into()
    }

    fn is_readable(&mut self, connection: usize) -> bool {
        ocaml_vm_tcp_is_readable(connection)
    }

    fn is_writable(&mut self, connection: usize) -> bool {
        ocaml_vm_tcp_is_writable(connection)
    }

    fn receive(&mut self, connection: usize, room: &mut [u8]) -> usize {
        // SAFETY: the pointer and the length are those of a slice.
        unsafe { ocaml_vm_tcp_receive(connection, room.as_mut_ptr(), room.len()) }
    }

    fn transmit(&mut self, connection: usize, bytes: &[u8]) -> usize {
        // SAFETY: likewise, and the bytes are copied during the call.
        unsafe { ocaml_vm_tcp_transmit(connection, bytes.as_ptr(), bytes.len()) }
    }

    fn reset(&mut self, connection: usize) {
        ocaml_vm_tcp_reset(connection);
    }

    fn disconnect(&mut self, connection: usize) {
        ocaml_vm_tcp_disconnect(connection);
    }

    fn is_delivering(&mut self) -> bool {
        ocaml_vm_tcp_is_delivering()
    }

    fn listen(&mut self, listener: usize, port: u16) -> bool {
        ocaml_vm_tcp_listen(listener, port)
    }

    fn listening_port(&mut self, listener: usize) -> u16 {
        ocaml_vm_tcp_listening_port(listener)
    }

    fn has_client(&mut self, listener: usize) -> bool {
        ocaml_vm_tcp_has_client(listener)
    }

    fn accept(&mut self, listener: usize) -> Option<usize> {
        ocaml_vm_tcp_accept(listener).try_into().ok()
    }

    fn unlisten(&mut self, listener: usize) {
        ocaml_vm_tcp_unlisten(listener);
    }
}

/// As in `riot_delivery.ml`.
const PATIENCE_MS: u32 = 5000;
const GLANCE_MS: u32 = 20;

/// Leaves no listener open, closes the connections, and lets them deliver before any reset.
pub fn release() {
    ocaml_riot_bindings::network::tcp::release_all(&mut crate::Riot);
    for _ in (0..PATIENCE_MS / GLANCE_MS).take_while(|_| ocaml_vm_tcp_is_delivering()) {
        #[cfg(service = "watchdog")]
        super::watchdog::kick_if_running();
        // SAFETY: this is a thread, and both network stacks have the clock.
        unsafe { riot_sys::ztimer_sleep(riot_sys::ZTIMER_MSEC, GLANCE_MS) };
    }
}
