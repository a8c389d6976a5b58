//! What the board can reach through the host. Every socket of the host is made here.

use std::cell::Cell;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use ocaml_riot_bindings::network::{Address, Endpoint};
use socket2::{Domain, Socket, Type};

/// What a board that is unplugged gets for port 0.
pub const FIRST_EPHEMERAL: u16 = 49_152;

/// The host would let it grow to megabytes, so a peer that does not read would long go unnoticed.
const SEND_BUFFER: usize = 64 * 1024;

/// It lasts through resets.
pub struct Link {
    /// Otherwise it reaches only the host's loopback.
    has_host_network: bool,
    is_up: Cell<bool>,
    is_radio_on: Cell<bool>,
}

pub fn on_loopback(port: u16) -> Endpoint {
    let address = Address::new(Ipv6Addr::LOCALHOST, 0);
    Endpoint { address, port }
}

pub fn from_host(socket: SocketAddr) -> Endpoint {
    let address = match socket.ip() {
        IpAddr::V4(ip) => ip.into(),
        IpAddr::V6(ip) => Address::new(ip, 0),
    };
    let port = socket.port();
    Endpoint { address, port }
}

/// A socket that never blocks, of the address's version of IP alone.
pub fn socket_for(address: SocketAddr, kind: Type) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), kind, None)?;
    socket.set_nonblocking(true)?;
    if kind == Type::STREAM {
        socket.set_send_buffer_size(SEND_BUFFER)?;
    }
    if address.is_ipv6() {
        socket.set_only_v6(true)?;
    }
    Ok(socket)
}

impl Link {
    pub fn new(has_host_network: bool) -> Self {
        Self {
            has_host_network,
            is_up: Cell::new(true),
            is_radio_on: Cell::new(true),
        }
    }

    pub fn is_up(&self) -> bool {
        self.is_up.get() && self.is_radio_on.get()
    }

    pub fn set_radio(&self, is_on: bool) {
        self.is_radio_on.set(is_on);
    }

    pub fn set_up(&self, is_up: bool) {
        self.is_up.set(is_up);
    }

    /// The host's name for an endpoint, if the board may reach it. The board's link is not the
    /// host's, so it reaches no link-local address.
    pub fn to_host(&self, Endpoint { address, port }: Endpoint) -> Option<SocketAddr> {
        let ip = address.ip().to_canonical();
        let is_elsewhere = !address.is_for_many() && !address.ip().is_unicast_link_local();
        (ip.is_loopback() || self.has_host_network && is_elsewhere).then_some((ip, port).into())
    }

    /// Binds the same port for IPv6 and for IPv4, and tells which.
    pub fn bind(&self, kind: Type, port: u16) -> io::Result<(u16, [Socket; 2])> {
        let (v6, v4) = match self.has_host_network {
            true => (Ipv6Addr::UNSPECIFIED, Ipv4Addr::UNSPECIFIED),
            false => (Ipv6Addr::LOCALHOST, Ipv4Addr::LOCALHOST),
        };
        let bound = |address: SocketAddr| {
            let socket = socket_for(address, kind)?;
            // A board that is reset remembers no connections.
            socket.set_reuse_address(kind == Type::STREAM)?;
            socket.bind(&address.into())?;
            io::Result::Ok(socket)
        };
        // A port that is free for one version may be taken for the other.
        let mut attempts = if port == 0 { 64 } else { 1 };
        loop {
            let first = bound((v6, port).into())?;
            let port = first.local_addr()?.as_socket().map_or(0, |it| it.port());
            attempts -= 1;
            match bound((v4, port).into()) {
                Err(_) if attempts > 0 => {}
                second => return Ok((port, [first, second?])),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hosts_network_reaches_beyond_loopback() {
        for (address, on_loopback, on_network) in [
            ("[::1]:1", true, true),
            ("127.0.0.2:1", true, true),
            ("192.0.2.1:1", false, true),
            ("[2001:db8::1]:1", false, true),
            ("[fe80::1]:1", false, false),
            ("224.0.0.1:1", false, false),
            ("255.255.255.255:1", false, false),
        ] {
            let address = address.parse().unwrap();
            let reached = [false, true].map(|it| Link::new(it).to_host(from_host(address)));
            assert_eq!(
                reached,
                [on_loopback, on_network].map(|it| it.then_some(address))
            );
        }
    }
}
