//! The network, on the stack that the build has chosen. Its threads only copy what arrives, and
//! wake the VM's thread.

#[cfg_attr(riot_has = "lwip", path = "lwip.rs")]
#[cfg_attr(not(riot_has = "lwip"), path = "gnrc.rs")]
mod stack;

#[allow(unused_imports, reason = "only some services use it")]
pub use stack::*;

use ocaml_riot_bindings::network::{Address, Endpoint};

/// The `endpoint_t` of `network.h`.
#[derive(Default)]
#[repr(C)]
#[allow(dead_code, reason = "only some services use it")]
pub struct RawEndpoint {
    pub ip: [u8; 16],
    pub interface: u16,
    pub port: u16,
}

impl From<Endpoint> for RawEndpoint {
    fn from(Endpoint { address, port }: Endpoint) -> Self {
        let (ip, interface) = (address.ip().octets(), address.interface());
        Self {
            ip,
            interface,
            port,
        }
    }
}

impl From<&RawEndpoint> for Endpoint {
    fn from(raw: &RawEndpoint) -> Self {
        let (address, port) = (Address::new(raw.ip.into(), raw.interface), raw.port);
        Self { address, port }
    }
}
