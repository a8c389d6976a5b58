//! The node's interfaces, its own addresses, and the multicast groups that it is in.

use super::{Address, Endpoint, Unsent};
use crate::claims::{Opened, Refusal, status};
use core::net::Ipv6Addr;
use ocaml_riot_vm::{Result, Service, Value, Vm};

pub trait Net {
    /// Whether the stack speaks IPv4 too, even if the node has no such address yet.
    const HAS_IPV4: bool;

    /// The number of an interface, which is never 0.
    fn nth_interface(&mut self, index: usize) -> Option<u16>;
    /// One of the unicast addresses of an interface that exists.
    fn nth_address(&mut self, interface: u16, index: usize) -> Option<Ipv6Addr>;
    /// Joins or leaves a multicast group, on an interface that exists.
    fn set_member(&mut self, interface: u16, group: Ipv6Addr, member: bool) -> Opened;
}

pub(super) fn exists(board: &mut impl Net, interface: u16) -> bool {
    (0..)
        .map_while(|index| board.nth_interface(index))
        .any(|found| found == interface)
}

/// Refuses what a board need not be asked to send to. A link-local address without an interface
/// gets the node's only one, so that it equals the address that an answer comes from.
pub(super) fn destination<B: Net>(
    board: &mut B,
    to: Endpoint,
) -> core::result::Result<Endpoint, Unsent> {
    let ip = to.address.ip();
    let interface = match to.address.interface() {
        _ if to.port == 0 || ip.to_canonical().is_unspecified() => None,
        _ if !B::HAS_IPV4 && to.address.v4().is_some() => None,
        0 if ip.is_unicast_link_local() => board
            .nth_interface(0)
            .filter(|_| board.nth_interface(1).is_none()),
        0 => Some(0),
        named => exists(board, named).then_some(named),
    };
    let address = Address::new(ip, interface.ok_or(Unsent::Unreachable)?);
    Ok(Endpoint { address, ..to })
}

fn interface<B: Net>(vm: &mut Vm<B>, index: i32) -> i32 {
    vm.board.nth_interface(index as usize).map_or(0, i32::from)
}

fn address<B: Net>(vm: &mut Vm<B>, interface: i32, index: i32) -> Result<Value> {
    let (board, interface) = (&mut vm.board, interface as u16);
    let ip = exists(board, interface).then(|| board.nth_address(interface, index as usize));
    Address::or_empty(ip.flatten().map(|ip| Address::new(ip, interface)), vm)
}

fn member<B: Net>(vm: &mut Vm<B>, group: Value, member: bool) -> Result<i32> {
    let group = Address::read(vm, group)?;
    Ok(status(if !group.ip().is_multicast() {
        Err(Refusal::Unsupported)
    } else if !exists(&mut vm.board, group.interface()) {
        Err(Refusal::Missing)
    } else {
        vm.board.set_member(group.interface(), group.ip(), member)
    }))
}

/// The network's services name GNRC's modules. `Makefile.dep` replaces them if the stack is lwIP.
pub const SERVICE: Service = Service::named("net")
    .modules(&[
        "netdev_default",
        "auto_init_gnrc_netif",
        "gnrc_ipv6_default",
    ])
    .needs(&[&ocaml_riot_vm::service::ENTROPY]);

ocaml_riot_vm::primitives! {
    for Net, needs SERVICE;
    interface(Int) -> Int, World = "riot_net_interface";
    address(Int, Int) -> String, World = "riot_net_address";
    member(Read, Bool) -> Int, World = "riot_net_member";
}
