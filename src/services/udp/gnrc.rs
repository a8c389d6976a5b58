//! On GNRC's `sock`.

use super::INPUT;
use crate::services::net::endpoints::{from_riot, in_one_part, sent, to_riot};
use crate::services::net::users;
use core::ptr::{null, null_mut, without_provenance_mut};
use cty::c_void;
use ocaml_riot_bindings::claims::Refusal;
use ocaml_riot_bindings::network::udp::{SOCKETS, Socket, Udp};
use ocaml_riot_bindings::network::{Address, Endpoint, Sent};
use riot_sys::{sock_async_flags_t, sock_udp_ep_t, sock_udp_t};

fn sock(socket: usize) -> *mut sock_udp_t {
    // SAFETY: it is plain data.
    static mut SOCKS: [sock_udp_t; SOCKETS] = unsafe { core::mem::zeroed() };
    (&raw mut SOCKS).cast::<sock_udp_t>().wrapping_add(socket)
}

unsafe extern "C" fn on_event(
    sock: *mut sock_udp_t,
    what: sock_async_flags_t,
    socket: *mut c_void,
) {
    if what & riot_sys::sock_async_flags_t_SOCK_ASYNC_MSG_RECV == 0 {
        return;
    }
    let (mut data, mut packet, mut from) = (null_mut(), null_mut(), sock_udp_ep_t::default());
    // SAFETY: the sock is open. The first call lends a whole datagram, and the second frees it.
    unsafe {
        let length =
            riot_sys::sock_udp_recv_buf_aux(sock, &mut data, &mut packet, 0, &mut from, null_mut());
        let datagram = match length {
            ..0 => return,
            0 => &[],
            _ => core::slice::from_raw_parts(data.cast(), length as usize),
        };
        INPUT.lock()[socket.addr()].deliver(from_riot(&from), datagram);
        riot_sys::sock_udp_recv_buf_aux(sock, &mut data, &mut packet, 0, null_mut(), null_mut());
    }
    crate::events::wake();
}

impl Udp for crate::Riot {
    fn with_socket<R>(&mut self, socket: usize, f: impl FnOnce(&mut Socket) -> R) -> R {
        f(&mut INPUT.lock()[socket])
    }

    /// GNRC would let sockets share a port, even one that it chooses.
    fn bind(&mut self, socket: usize, port: u16) -> Result<u16, Refusal> {
        // SAFETY: RIOT seeds the generator before `main`.
        let dynamic = || unsafe { riot_sys::random_uint32() } as u16 | 0xc000;
        let mut candidates = (0..64).map(|_| if port == 0 { dynamic() } else { port });
        let port = candidates
            .find(|&it| users(it) == 0)
            .ok_or(Refusal::Taken)?;
        let address = Address::UNSPECIFIED;
        let (local, argument) = (
            to_riot(Endpoint { address, port }),
            without_provenance_mut(socket),
        );
        // SAFETY: the sock is static and closed.
        unsafe {
            if riot_sys::sock_udp_create(sock(socket), &local, null(), 0) < 0 {
                return Err(Refusal::Taken);
            }
            riot_sys::sock_udp_set_cb(sock(socket), Some(on_event), argument);
            // Something may have come before the callback was set.
            let received = riot_sys::sock_async_flags_t_SOCK_ASYNC_MSG_RECV;
            on_event(sock(socket), received, argument);
        }
        Ok(port)
    }

    fn unbind(&mut self, socket: usize) {
        // SAFETY: the sock is open.
        unsafe { riot_sys::sock_udp_close(sock(socket)) }
    }

    fn send_to(&mut self, socket: usize, to: Endpoint, datagram: &[u8]) -> Sent {
        let (parts, to) = (in_one_part(datagram), to_riot(to));
        // SAFETY: the sock is open, and the bytes are only read, during the call.
        sent(unsafe { riot_sys::sock_udp_sendv_aux(sock(socket), &parts, &to, null_mut()) })
    }
}
