//! IPv4. Its addresses are held as IPv6 addresses, mapped as in RFC 4291.

use super::net::{Net, exists};
use super::{Address, ipv6};
use core::net::{Ipv4Addr, Ipv6Addr};
use ocaml_riot_vm::{Result, Runtime, Service, Value, Vm};

pub trait Ip: Net {
    /// The address of an interface that exists.
    fn ipv4_address(&mut self, interface: u16) -> Option<Ipv4Addr>;
}

fn parse(runtime: &mut Runtime, text: Value) -> Result<Value> {
    let text = runtime.bytes(text);
    let v4 = super::parse::ipv4(text).map(Address::from);
    Address::or_empty(v4.or_else(|| super::parse::scoped(text)), runtime)
}

fn of_octets(runtime: &mut Runtime, octets: Value) -> Result<Value> {
    let address = match *runtime.bytes(octets) {
        [a, b, c, d] => Some(Ipv4Addr::new(a, b, c, d).into()),
        ref octets => (<[u8; 16]>::try_from(octets).ok())
            .map(|octets| Address::new(Ipv6Addr::from(octets), 0)),
    };
    Address::or_empty(address, runtime)
}

fn print(runtime: &mut Runtime, address: Value) -> Result<Value> {
    let address = Address::read(runtime, address)?;
    match address.v4() {
        Some(v4) => ipv6::text(runtime, v4),
        None => ipv6::text(runtime, address),
    }
}

fn own<B: Ip>(vm: &mut Vm<B>, interface: i32) -> Result<Value> {
    let (board, interface) = (&mut vm.board, interface as u16);
    let ip = exists(board, interface).then(|| board.ipv4_address(interface));
    Address::or_empty(ip.flatten().map(Address::from), vm)
}

/// It tells the build that the program can make use of IPv4.
pub const SERVICE: Service = Service::named("ip").needs(&[&super::net::SERVICE]);

ocaml_riot_vm::primitives! {
    for Ip, needs SERVICE;
    parse(Read) -> String, World = "riot_ip_parse";
    of_octets(Read) -> String, World = "riot_ip_of_octets";
    print(Read) -> String, World = "riot_ip_print";
    own(Int) -> String, World = "riot_ip_own";
}
