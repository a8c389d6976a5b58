//! The board's network: one interface, which is the host's loopback. Nothing leaves the host,
//! unless the board is given the host's network.
//!
//! Other processes do not live in virtual time, so the first socket ties the board to the
//! host's clock. What arrives is taken off the host's sockets whenever time passes.

mod coap;
mod link;
mod port;
mod tcp;

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::network::coap::do_chores;
use ocaml_riot_bindings::network::dns::Dns;
use ocaml_riot_bindings::network::ip::Ip;
use ocaml_riot_bindings::network::net::Net;
use ocaml_riot_bindings::network::rpl::Rpl;
use ocaml_riot_bindings::network::udp::{SOCKETS, Socket, Udp};
use ocaml_riot_bindings::network::{Endpoint, Sent, Unsent};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub(crate) use self::link::Link;
use self::link::{from_host, on_loopback};
use self::port::{Port, arrivals};
use crate::world::{Time, World, micros};

/// Standard input and due repetitions are looked for this often, while no datagram comes.
const GLANCE: Duration = Duration::from_millis(20);

const ROOT_RANK: u16 = 256;

/// How the board is joined to the host.
#[derive(Clone)]
pub struct Loopback {
    /// Where the CoAP server listens.
    pub coap_port: u16,
    /// Keeps to virtual time, which suits a program that talks only to itself.
    pub virtual_time: bool,
    /// Keeps the board off the host's sockets: it hears nothing, and nobody hears it.
    pub unplugged: bool,
    /// Lets the board reach, and be reached by, all that the host can.
    pub host_network: bool,
    /// Those that the network announces to the board.
    pub name_servers: Vec<SocketAddr>,
}

impl Default for Loopback {
    fn default() -> Self {
        Self {
            coap_port: 5683,
            virtual_time: false,
            unplugged: false,
            host_network: false,
            name_servers: Vec::new(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Network {
    bound: [Option<Port>; SOCKETS],
    sockets: [Socket; SOCKETS],
    groups: BTreeSet<Ipv6Addr>,
    coap: coap::Layer,
    tcp: tcp::Layer,
    /// The board's address, if it is the root of a mesh.
    root: Option<Ipv6Addr>,
}

impl Network {
    fn ports(&self) -> impl Iterator<Item = &Port> {
        self.bound.iter().chain(&self.coap.sockets).flatten()
    }

    fn is_in(&self, group: Ipv6Addr) -> bool {
        group == Ipv6Addr::new(0xff02, 0, 0, 0, 0, 0, 0, 1) || self.groups.contains(&group)
    }
}

impl World<'_> {
    fn open_port(&mut self, number: u16) -> Result<Port, Refusal> {
        if self.loopback.unplugged {
            return Ok(Port::unplugged(self.link.clone(), number));
        }
        let port = Port::of_host(self.link.clone(), number).map_err(|error| {
            self.log(format_args!("cannot bind port {number}: {error}"));
            Refusal::Taken
        })?;
        self.keep_to_host_time();
        Ok(port)
    }

    fn keep_to_host_time(&mut self) {
        if self.began.is_none() && !self.loopback.virtual_time {
            self.began = Instant::now().checked_sub(Duration::from_micros(self.now));
        }
    }

    /// Takes the network away, or brings it back.
    pub(crate) fn set_link(&mut self, is_up: bool) {
        self.link.set_up(is_up);
        self.log(format_args!(
            "network {}",
            if is_up { "up" } else { "down" }
        ));
    }

    /// Tells whether anything had arrived.
    fn take_arrivals(&mut self) -> bool {
        let network = &mut self.chip.network;
        let mut arrived = network.coap.take_arrivals();
        arrived |= self.link.is_up() && network.tcp.advance();
        for (bound, socket) in network.bound.iter().zip(&mut network.sockets) {
            for (from, datagram) in arrivals(bound, usize::MAX) {
                socket.deliver(from, &datagram);
                arrived = true;
            }
        }
        do_chores(&mut &mut *self);
        arrived
    }

    /// While sockets are open, lets time pass up to `until`, and tells whether input came first.
    pub(crate) fn await_network(&mut self, until: Time) -> bool {
        while self.chip.network.ports().next().is_some() || self.chip.network.tcp.is_in_use() {
            if let Some(began) = self.began {
                self.now = micros(began.elapsed()).clamp(self.now, until);
            }
            self.chip.network.coap.repeat(self.now);
            if self.take_arrivals() || self.streams.await_host_input(Duration::ZERO) {
                self.chip.woken = true;
                return self.now < until;
            }
            match (self.began, self.chip.network.coap.next_repetition()) {
                (Some(_), _) if self.now < until => self.doze(until - self.now),
                (None, Some(due)) if due < until => self.now = due,
                _ => break,
            }
        }
        false
    }

    fn doze(&mut self, longest: Time) {
        self.streams.show_output();
        let sockets = self.chip.network.ports().flat_map(|port| &port.host);
        let mut sockets: Vec<_> = sockets.map(|it| PollFd::new(it, PollFlags::IN)).collect();
        if self.link.is_up() {
            sockets.extend(self.chip.network.tcp.interests());
        }
        let timeout = Timespec::try_from(GLANCE.min(Duration::from_micros(longest)));
        // The caller looks again, however this ends.
        _ = poll(&mut sockets, timeout.ok().as_ref());
    }
}

impl Net for &mut World<'_> {
    const HAS_IPV4: bool = true;

    fn nth_interface(&mut self, index: usize) -> Option<u16> {
        (index == 0).then_some(1)
    }

    fn nth_address(&mut self, _: u16, index: usize) -> Option<Ipv6Addr> {
        [Ipv6Addr::LOCALHOST]
            .into_iter()
            .chain(self.chip.network.root)
            .nth(index)
    }

    fn set_member(&mut self, _: u16, group: Ipv6Addr, member: bool) -> Opened {
        let groups = &mut self.chip.network.groups;
        _ = match member {
            true => groups.insert(group),
            false => groups.remove(&group),
        };
        Ok(())
    }
}

impl Ip for &mut World<'_> {
    fn ipv4_address(&mut self, _: u16) -> Option<Ipv4Addr> {
        Some(Ipv4Addr::LOCALHOST)
    }
}

impl Dns for &mut World<'_> {
    fn nth_name_server(&mut self, index: usize) -> Option<Endpoint> {
        self.loopback
            .name_servers
            .get(index)
            .copied()
            .map(from_host)
    }
}

/// The board has no neighbours, so the only mesh is one that it founds.
impl Rpl for &mut World<'_> {
    fn start_routing(&mut self, _: u16) -> Opened {
        Ok(())
    }

    fn found_mesh(&mut self, _: u16, root: Ipv6Addr) -> Opened {
        self.chip.network.root = Some(root);
        Ok(())
    }

    fn mesh(&mut self) -> Option<(Ipv6Addr, u16)> {
        self.chip.network.root.map(|root| (root, ROOT_RANK))
    }
}

impl Udp for &mut World<'_> {
    fn with_socket<R>(&mut self, socket: usize, f: impl FnOnce(&mut Socket) -> R) -> R {
        f(&mut self.chip.network.sockets[socket])
    }

    fn bind(&mut self, socket: usize, port: u16) -> Result<u16, Refusal> {
        let bound = self.open_port(port)?;
        Ok(self.chip.network.bound[socket].insert(bound).number)
    }

    fn unbind(&mut self, socket: usize) {
        self.chip.network.bound[socket] = None;
    }

    fn send_to(&mut self, socket: usize, to: Endpoint, datagram: &[u8]) -> Sent {
        let (network, ip) = (&mut self.chip.network, to.address.ip());
        let is_in_group = network.is_in(ip);
        match &network.bound[socket] {
            Some(own) if is_in_group && network.coap.hear_group(own.number, to.port, datagram) => {
                self.chip.woken = true;
                Ok(())
            }
            Some(own) if is_in_group => own.transmit(on_loopback(to.port), datagram),
            _ if to.address.is_for_many() => Ok(()),
            Some(own) => own.transmit(to, datagram),
            None => Err(Unsent::Unreachable),
        }
    }
}
