//! A mesh by RPL, which the network stack runs by itself once it is started.

use super::Address;
use super::net::{Net, exists};
use crate::claims::{Opened, Refusal, status};
use core::net::Ipv6Addr;
use ocaml_riot_vm::{Result, Service, Value, Vm};

pub trait Rpl: Net {
    /// Starts RPL on an interface that exists. It may be started again.
    fn start_routing(&mut self, interface: u16) -> Opened;
    /// Makes the node, which routes on the interface and is in no mesh, a root with this address.
    fn found_mesh(&mut self, interface: u16, root: Ipv6Addr) -> Opened;
    /// The root's address, and the node's rank.
    fn mesh(&mut self) -> Option<(Ipv6Addr, u16)>;
}

fn existing(board: &mut impl Net, number: i32) -> core::result::Result<u16, Refusal> {
    let interface = u16::try_from(number).ok();
    interface
        .filter(|&it| exists(board, it))
        .ok_or(Refusal::Missing)
}

fn start<B: Rpl>(vm: &mut Vm<B>, interface: i32) -> i32 {
    status(existing(&mut vm.board, interface).and_then(|it| vm.board.start_routing(it)))
}

fn found<B: Rpl>(vm: &mut Vm<B>, interface: i32, root: Value) -> Result<i32> {
    let (root, board) = (Address::read(vm, root)?.ip(), &mut vm.board);
    let is_global = root.segments()[0] >> 13 == 1;
    Ok(status(existing(board, interface).and_then(|interface| {
        if !is_global && !root.is_unique_local() {
            return Err(Refusal::Unsupported);
        }
        if board.mesh().is_some() {
            return Err(Refusal::Taken);
        }
        board.start_routing(interface)?;
        board.found_mesh(interface, root)
    })))
}

fn root<B: Rpl>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
    let root = vm.board.mesh().map(|(root, _)| Address::new(root, 0));
    Address::or_empty(root, vm)
}

fn rank<B: Rpl>(vm: &mut Vm<B>, (): ()) -> i32 {
    vm.board.mesh().map_or(0, |(_, rank)| rank.into())
}

pub const SERVICE: Service = Service::named("rpl")
    .modules(&["gnrc_rpl", "gnrc_ipv6_router_default"])
    .needs(&[&super::net::SERVICE]);

ocaml_riot_vm::primitives! {
    for Rpl, needs SERVICE;
    start(Int) -> Int, World = "riot_rpl_start";
    found(Int, Read) -> Int, World = "riot_rpl_found";
    root(Unit) -> String, World = "riot_rpl_root";
    rank(Unit) -> Int, World = "riot_rpl_rank";
}
