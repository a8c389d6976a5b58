//! The network, on GNRC. Its threads only copy what arrives, and wake the VM's thread.

#[cfg(feature = "coap")]
mod coap;
#[cfg(feature = "udp")]
mod udp;

use core::ffi::c_int;
use core::net::Ipv6Addr;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::network::net::Net;

// `pkg/ocaml_vm/network.c` defines and documents these. They need an interface that exists.
unsafe extern "C" {
    safe fn ocaml_vm_interface(index: usize) -> c_int;
    fn ocaml_vm_address(interface: c_int, index: usize, address: &mut [u8; 16]) -> bool;
    fn ocaml_vm_set_member(interface: c_int, group: &[u8; 16], member: bool) -> bool;
}

impl Net for crate::Riot {
    fn nth_interface(&mut self, index: usize) -> Option<u16> {
        Some(ocaml_vm_interface(index) as u16).filter(|&number| number != 0)
    }

    fn nth_address(&mut self, interface: u16, index: usize) -> Option<Ipv6Addr> {
        let mut address = [0; 16];
        // SAFETY: the interface exists.
        unsafe { ocaml_vm_address(interface.into(), index, &mut address) }.then(|| address.into())
    }

    fn set_member(&mut self, interface: u16, group: Ipv6Addr, member: bool) -> Opened {
        // SAFETY: the interface exists.
        let done = unsafe { ocaml_vm_set_member(interface.into(), &group.octets(), member) };
        done.then_some(()).ok_or(Refusal::Taken)
    }
}

#[cfg(any(feature = "coap", feature = "udp"))]
mod endpoints {
    use ocaml_riot_bindings::network::{Address, Endpoint};
    use riot_sys::sock_udp_ep_t;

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

/// Leaves no socket open, and the CoAP port silent.
pub fn release_all() {
    #[cfg(feature = "udp")]
    ocaml_riot_bindings::network::udp::release_all(&mut crate::Riot);
    #[cfg(feature = "coap")]
    ocaml_riot_bindings::network::coap::release(&mut crate::Riot);
}
