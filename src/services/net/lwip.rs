//! On lwIP, through `lwip.c`.

use super::RawEndpoint;
use core::net::Ipv6Addr;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::network::net::Net;

unsafe extern "C" {
    safe fn ocaml_vm_lwip_interface(index: usize) -> u16;
    fn ocaml_vm_lwip_ipv6_address(interface: u16, index: usize, found: &mut RawEndpoint) -> bool;
    fn ocaml_vm_lwip_set_member(group: &RawEndpoint, member: bool) -> bool;
}

impl Net for crate::Riot {
    const HAS_IPV4: bool = true;

    fn nth_interface(&mut self, index: usize) -> Option<u16> {
        Some(ocaml_vm_lwip_interface(index)).filter(|&number| number != 0)
    }

    fn nth_address(&mut self, interface: u16, index: usize) -> Option<Ipv6Addr> {
        let mut found = RawEndpoint::default();
        // SAFETY: the interface exists.
        unsafe { ocaml_vm_lwip_ipv6_address(interface, index, &mut found) }.then(|| found.ip.into())
    }

    fn set_member(&mut self, interface: u16, group: Ipv6Addr, member: bool) -> Opened {
        let (ip, port) = (group.octets(), 0);
        // SAFETY: the interface exists.
        let is_done = unsafe {
            ocaml_vm_lwip_set_member(
                &RawEndpoint {
                    ip,
                    interface,
                    port,
                },
                member,
            )
        };
        is_done.then_some(()).ok_or(Refusal::Taken)
    }
}
