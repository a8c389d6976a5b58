//! The name servers that the stack has learnt, through `gnrc.c` or `lwip.c`.

use super::net::RawEndpoint;
use ocaml_riot_bindings::network::{Endpoint, dns::Dns};

unsafe extern "C" {
    safe fn ocaml_vm_name_server(index: usize, server: &mut RawEndpoint) -> bool;
}

impl Dns for crate::Riot {
    fn nth_name_server(&mut self, index: usize) -> Option<Endpoint> {
        let mut server = RawEndpoint::default();
        ocaml_vm_name_server(index, &mut server).then(|| (&server).into())
    }
}
