//! On lwIP, through `lwip.c`.

use super::INPUT;
use crate::services::net::RawEndpoint;
use core::ptr::null_mut;
use cty::c_void;
use ocaml_riot_bindings::claims::Refusal;
use ocaml_riot_bindings::network::udp::{SOCKETS, Socket, Udp};
use ocaml_riot_bindings::network::{Endpoint, Sent, Unsent};

unsafe extern "C" {
    safe fn ocaml_vm_udp_bind(socket: usize, port: &mut u16) -> *mut c_void;
    fn ocaml_vm_udp_unbind(pcb: *mut c_void);
    fn ocaml_vm_udp_send(pcb: *mut c_void, to: &RawEndpoint, bytes: *const u8, length: u16)
    -> bool;
}

/// lwIP's records of the open sockets. Only the VM's thread uses them.
static mut PCBS: [*mut c_void; SOCKETS] = [null_mut(); SOCKETS];

#[unsafe(no_mangle)]
unsafe extern "C" fn ocaml_vm_udp_deliver(
    socket: usize,
    from: &RawEndpoint,
    bytes: *const u8,
    length: usize,
) {
    if bytes.is_null() {
        return INPUT.lock()[socket].count_dropped();
    }
    // SAFETY: the caller passes so many bytes.
    let datagram = unsafe { core::slice::from_raw_parts(bytes, length) };
    INPUT.lock()[socket].deliver(from.into(), datagram);
    crate::events::wake();
}

impl Udp for crate::Riot {
    fn with_socket<R>(&mut self, socket: usize, f: impl FnOnce(&mut Socket) -> R) -> R {
        f(&mut INPUT.lock()[socket])
    }

    fn bind(&mut self, socket: usize, mut port: u16) -> Result<u16, Refusal> {
        let pcb = ocaml_vm_udp_bind(socket, &mut port);
        // SAFETY: this is the VM's thread.
        unsafe { PCBS[socket] = pcb };
        (!pcb.is_null()).then_some(port).ok_or(Refusal::Taken)
    }

    fn unbind(&mut self, socket: usize) {
        // SAFETY: the socket is open.
        unsafe { ocaml_vm_udp_unbind(PCBS[socket]) }
    }

    fn send_to(&mut self, socket: usize, to: Endpoint, datagram: &[u8]) -> Sent {
        let (bytes, length) = (datagram.as_ptr(), datagram.len() as u16);
        // SAFETY: the socket is open, and the bytes are only read, during the call.
        let had_room = unsafe { ocaml_vm_udp_send(PCBS[socket], &to.into(), bytes, length) };
        had_room.then_some(()).ok_or(Unsent::Congested)
    }
}
