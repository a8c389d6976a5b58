//! On GNRC.

use core::iter::successors;
use core::net::Ipv6Addr;
use core::ptr::{NonNull, null};
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::network::net::Net;
use riot_sys as sys;

/// An interface's number is that of its thread.
impl Net for crate::Riot {
    const HAS_IPV4: bool = false;

    fn nth_interface(&mut self, index: usize) -> Option<u16> {
        // SAFETY: it takes null or an interface, and interfaces are never removed.
        let next = |previous| NonNull::new(unsafe { sys::gnrc_netif_iter(previous) });
        let interface = successors(next(null()), |it| next(it.as_ptr())).nth(index)?;
        // SAFETY: the number is set before the interface is listed, and stays.
        Some(unsafe { (*interface.as_ptr()).pid } as u16)
    }

    fn nth_address(&mut self, interface: u16, index: usize) -> Option<Ipv6Addr> {
        let mut all =
            [sys::ipv6_addr_t::default(); sys::CONFIG_GNRC_NETIF_IPV6_ADDRS_NUMOF as usize];
        let (start, room) = (all.as_mut_ptr().cast(), size_of_val(&all) as _);
        // SAFETY: the interface exists, and the pointer and the size are those of an array.
        let bytes = unsafe {
            sys::inline::gnrc_netapi_get(
                interface as _,
                sys::netopt_t_NETOPT_IPV6_ADDR as _,
                0,
                start,
                room,
            )
        };
        let count = usize::try_from(bytes).ok()? / size_of::<sys::ipv6_addr_t>();
        // SAFETY: each member of the union covers all of its bytes.
        Some(unsafe { all.get(..count)?.get(index)?.u8_ }.into())
    }

    fn set_member(&mut self, interface: u16, group: Ipv6Addr, member: bool) -> Opened {
        let option = match member {
            true => sys::netopt_t_NETOPT_IPV6_GROUP,
            false => sys::netopt_t_NETOPT_IPV6_GROUP_LEAVE,
        };
        let group = sys::ipv6_addr_t {
            u8_: group.octets(),
        };
        let (start, size) = ((&raw const group).cast(), size_of_val(&group) as _);
        // SAFETY: the interface exists, and these options take an address.
        match unsafe { sys::inline::gnrc_netapi_set(interface as _, option as _, 0, start, size) } {
            0.. => Ok(()),
            _ => Err(Refusal::Taken),
        }
    }
}

#[cfg(any(service = "coap", service = "udp"))]
pub const UDP: sys::gnrc_nettype_t = sys::gnrc_nettype_t_GNRC_NETTYPE_UDP;

/// How many listen on a UDP port.
#[cfg(any(service = "coap", service = "udp"))]
pub fn users(port: u16) -> cty::c_int {
    // SAFETY: it only counts.
    unsafe { sys::gnrc_netreg_num(UDP, port.into()) }
}

#[cfg(any(service = "coap", service = "udp"))]
pub mod endpoints {
    use ocaml_riot_bindings::network::{Address, Endpoint, Sent, Unsent};
    use riot_sys::{sock_udp_ep_t, ssize_t};

    /// What the result of sending on a `sock` means.
    pub fn sent(result: ssize_t) -> Sent {
        match result {
            0.. => Ok(()),
            error if -error as u32 == riot_sys::ENOMEM => Err(Unsent::Congested),
            _ => Err(Unsent::Unreachable),
        }
    }

    /// A datagram in the form that a `sock` sends.
    pub fn in_one_part(datagram: &[u8]) -> riot_sys::iolist_t {
        riot_sys::iolist_t {
            iol_next: core::ptr::null_mut(),
            iol_base: datagram.as_ptr().cast_mut().cast(),
            iol_len: datagram.len() as _,
        }
    }

    pub fn to_riot(Endpoint { address, port }: Endpoint) -> sock_udp_ep_t {
        let mut endpoint = sock_udp_ep_t {
            family: riot_sys::AF_INET6 as _,
            netif: address.interface(),
            port,
            ..Default::default()
        };
        endpoint.addr.ipv6 = address.ip().octets();
        endpoint
    }

    pub fn from_riot(endpoint: &sock_udp_ep_t) -> Endpoint {
        // SAFETY: GNRC has only IPv6 endpoints.
        let address = Address::new(unsafe { endpoint.addr.ipv6 }.into(), endpoint.netif);
        let port = endpoint.port;
        Endpoint { address, port }
    }
}
