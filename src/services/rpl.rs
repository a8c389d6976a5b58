//! GNRC's RPL, through `gnrc.c`.

use super::net::RawEndpoint;
use core::net::Ipv6Addr;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::network::rpl::Rpl;

unsafe extern "C" {
    fn ocaml_vm_rpl_start(interface: u16) -> bool;
    fn ocaml_vm_rpl_found(root: &RawEndpoint) -> bool;
    safe fn ocaml_vm_rpl_rank(root: &mut RawEndpoint) -> u16;
}

impl Rpl for crate::Riot {
    fn start_routing(&mut self, interface: u16) -> Opened {
        // SAFETY: the interface exists.
        unsafe { ocaml_vm_rpl_start(interface) }
            .then_some(())
            .ok_or(Refusal::Taken)
    }

    fn found_mesh(&mut self, interface: u16, root: Ipv6Addr) -> Opened {
        let (ip, port) = (root.octets(), 0);
        // SAFETY: the interface exists.
        let is_founded = unsafe {
            ocaml_vm_rpl_found(&RawEndpoint {
                ip,
                interface,
                port,
            })
        };
        is_founded.then_some(()).ok_or(Refusal::Taken)
    }

    fn mesh(&mut self) -> Option<(Ipv6Addr, u16)> {
        let mut root = RawEndpoint::default();
        let rank = ocaml_vm_rpl_rank(&mut root);
        (rank != 0).then(|| (root.ip.into(), rank))
    }
}
