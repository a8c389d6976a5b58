//! Stands between GNRC and gcoap's sockets, by taking their places in GNRC's registry.
//!
//! It screens plain datagrams, and holds back what comes by the transport that is not in use, and
//! empty datagrams, which gcoap would never free. It also counts what finds gcoap's mailbox full,
//! where GNRC would print a warning and so hold the stack up in the midst of a burst.

use super::gcoap::{DTLS_PORT, PLAIN_PORT, PORTS, is_protected};
use super::{count_dropped, screen};
use crate::services::net::{UDP, users};
use core::net::Ipv6Addr;
use cty::c_void;
use ocaml_riot_bindings::network::station::{Cause, Route};
use ocaml_riot_bindings::network::{Address, Endpoint};
use riot_sys::{
    self as sys, gnrc_netreg_entry_cbd_t, gnrc_netreg_entry_t, gnrc_pktsnip_t, gnrc_sock_reg_t,
};
use riot_wrappers::ztimer::{Clock, Ticks};

/// Our entries in the registry, in the order of `PORTS`.
// SAFETY: it is plain data.
static mut PLACES: [(gnrc_netreg_entry_t, gnrc_netreg_entry_cbd_t); PORTS.len()] =
    unsafe { core::mem::zeroed() };

/// That of gcoap for plain UDP, once the filter is installed.
pub fn plain_socket() -> *mut sys::sock_udp_t {
    // SAFETY: only `install` writes it. The callback's argument is the first field of the socket.
    unsafe { PLACES[0].1.ctx.cast() }
}

/// # Safety
/// It is a packet that GNRC's UDP has received, so it has the headers of UDP and IPv6.
unsafe fn passes(packet: *mut gnrc_pktsnip_t) -> bool {
    // SAFETY: the caller's promise. Each header is read as the type that it is marked with.
    unsafe {
        let header = |kind| {
            sys::gnrc_pktsnip_search_type(packet, kind)
                .as_ref()
                .map(|it| it.data)
        };
        let (Some(udp), Some(ip)) = (header(UDP), header(sys::gnrc_nettype_t_GNRC_NETTYPE_IPV6))
        else {
            return false;
        };
        // What the node sends to itself comes through no interface.
        let interface = header(sys::gnrc_nettype_t_GNRC_NETTYPE_NETIF)
            .map_or(0, |it| (*it.cast::<sys::gnrc_netif_hdr_t>()).if_pid as u16);
        let ip = ip.cast::<sys::ipv6_hdr_t>().read_unaligned();
        let (source, destination) = (Ipv6Addr::from(ip.src.u8_), Ipv6Addr::from(ip.dst.u8_));
        let route = Route {
            peer: Endpoint {
                address: Address::new(source, interface),
                port: u16::from_be_bytes(udp.cast::<[u8; 2]>().read()),
            },
            local: Address::new(destination, interface),
            multicast: destination.is_multicast(),
        };
        screen(
            route,
            core::slice::from_raw_parts((*packet).data.cast(), (*packet).size as usize),
        )
    }
}

/// Runs on GNRC's thread for UDP.
unsafe extern "C" fn on_packet(command: u16, packet: *mut gnrc_pktsnip_t, socket: *mut c_void) {
    if u32::from(command) != sys::GNRC_NETAPI_MSG_TYPE_RCV {
        return;
    }
    let port_in_use = if is_protected() {
        DTLS_PORT
    } else {
        PLAIN_PORT
    };
    let socket = socket.cast::<gnrc_sock_reg_t>();
    // SAFETY: `install` gave one of gcoap's static sockets as the argument. The packet is ours,
    // and is either passed on or released.
    unsafe {
        let mailbox = (&raw mut (*socket).mbox).cast();
        if (*socket).entry.demux_ctx == port_in_use.into() {
            if (*packet).size == 0 {
                count_dropped(Cause::Malformed);
            } else if sys::inline::mbox_avail(mailbox) as u32
                >= sys::inline::mbox_size(mailbox) as u32
            {
                count_dropped(Cause::Overflow);
            } else if let Some(deliver) = (*socket).netreg_cb.cb
                && (port_in_use == DTLS_PORT || passes(packet))
            {
                return deliver(command, packet, socket.cast());
            }
        }
        sys::gnrc_pktbuf_release_error(packet, sys::GNRC_NETERR_SUCCESS);
    }
}

/// # Safety
/// It is called once, after gcoap was started on ports that were free.
pub unsafe fn install() {
    for (index, &port) in PORTS.iter().enumerate() {
        // gcoap's thread has yet to open its sockets if ours has the higher priority.
        for _ in (0..100).take_while(|_| users(port) == 0) {
            Clock::msec().sleep(Ticks(1));
        }
        // SAFETY: the port's one entry is that of a static socket, whose callback has the socket
        // as its argument. Nothing else refers to `PLACES` before it is registered.
        unsafe {
            sys::gnrc_netreg_acquire_shared();
            let theirs = sys::gnrc_netreg_lookup(UDP, port.into());
            sys::gnrc_netreg_release_shared();
            if theirs.is_null() {
                continue;
            }
            let (ours, callback) = (&raw mut PLACES[index].0, &raw mut PLACES[index].1);
            (*callback).cb = Some(on_packet);
            (*callback).ctx = (*(*theirs).target.cbd).ctx;
            sys::inline::gnrc_netreg_entry_init_cb(ours.cast(), port.into(), callback.cast());
            sys::gnrc_netreg_unregister(UDP, theirs);
            sys::gnrc_netreg_register(UDP, ours);
        }
    }
}
