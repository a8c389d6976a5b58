//! The node's IPv4 address. Only lwIP has one.

use core::net::Ipv4Addr;
use ocaml_riot_bindings::network::ip::Ip;

impl Ip for crate::Riot {
    #[cfg(riot_has = "lwip")]
    fn ipv4_address(&mut self, interface: u16) -> Option<Ipv4Addr> {
        unsafe extern "C" {
            fn ocaml_vm_lwip_ipv4_address(interface: u16) -> u32;
        }
        // SAFETY: the interface exists.
        let address = unsafe { ocaml_vm_lwip_ipv4_address(interface) };
        (address != 0).then(|| address.to_ne_bytes().into())
    }

    #[cfg(not(riot_has = "lwip"))]
    fn ipv4_address(&mut self, _: u16) -> Option<Ipv4Addr> {
        None
    }
}
