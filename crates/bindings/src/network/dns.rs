//! What the resolver, which is written in OCaml, needs of the board.

use super::net::Net;
use super::{Address, Endpoint};
use ocaml_riot_vm::{Result, Service, System, Value, Vm};

pub const PORT: u16 = 53;

pub trait Dns: Net + System {
    /// One of the name servers that the network has announced.
    fn nth_name_server(&mut self, index: usize) -> Option<Endpoint>;
}

fn server<B: Dns>(vm: &mut Vm<B>, index: i32) -> Result<Value> {
    let none = Endpoint {
        address: Address::UNSPECIFIED,
        port: 0,
    };
    let server = vm.board.nth_name_server(index as usize);
    server.unwrap_or(none).to_value(vm)
}

fn id<B: Dns>(vm: &mut Vm<B>, (): ()) -> i32 {
    (vm.board.entropy() >> 16) as i32
}

fn has_ipv4<B: Dns>(_: &mut Vm<B>, (): ()) -> bool {
    B::HAS_IPV4
}

pub const SERVICE: Service = Service::named("dns")
    .modules(&["gnrc_ipv6_nib_dns"])
    .needs(&[&super::udp::SERVICE]);

ocaml_riot_vm::primitives! {
    for Dns, needs SERVICE;
    server(Int) -> Any, World = "riot_dns_server";
    has_ipv4(Unit) -> Bool, World = "riot_dns_has_ipv4";
    id(Unit) -> Int, World = "riot_dns_id";
}
