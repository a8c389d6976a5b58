//! What the resolver, which is written in OCaml, needs of the board.

use super::{Address, Endpoint};
use ocaml_riot_vm::{Result, Service, System, Value, Vm};

pub const PORT: u16 = 53;

pub trait Dns: System {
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

pub const SERVICE: Service = Service::named("dns").needs(&[&super::net::SERVICE]);

ocaml_riot_vm::primitives! {
    for Dns, needs SERVICE;
    server(Int) -> Any, World = "riot_dns_server";
    id(Unit) -> Int, World = "riot_dns_id";
}
