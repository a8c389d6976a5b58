//! An open UDP port of the board, and the host's socket behind it.

use std::io;
use std::net::{Ipv6Addr, UdpSocket};

use ocaml_riot_bindings::network::{Address, Endpoint, Sent, Unsent};

/// What a board that is unplugged gets for port 0.
const FIRST_EPHEMERAL: u16 = 49_152;

pub struct Port {
    pub number: u16,
    /// Without one, what is sent is lost and nothing arrives.
    pub host: Option<UdpSocket>,
}

pub fn on_loopback(port: u16) -> Endpoint {
    let address = Address::new(Ipv6Addr::LOCALHOST, 0);
    Endpoint { address, port }
}

impl Port {
    pub fn of_host(number: u16) -> io::Result<Self> {
        let socket = UdpSocket::bind((Ipv6Addr::LOCALHOST, number))?;
        socket.set_nonblocking(true)?;
        Ok(Self {
            number: socket.local_addr()?.port(),
            host: Some(socket),
        })
    }

    pub fn unplugged(number: u16) -> Self {
        let number = if number == 0 { FIRST_EPHEMERAL } else { number };
        Self { number, host: None }
    }

    pub fn transmit(&self, to: u16, datagram: &[u8]) -> Sent {
        let Some(socket) = &self.host else {
            return Ok(());
        };
        let sent = socket.send_to(datagram, (Ipv6Addr::LOCALHOST, to));
        sent.map(drop).map_err(|_| Unsent::Congested)
    }
}

/// What has come to a port, cut to `longest` bytes each. A flood is taken in portions.
pub fn arrivals(port: &Option<Port>, longest: usize) -> Vec<(Endpoint, Vec<u8>)> {
    let mut buffer = [0; 2048];
    let next = || {
        let (length, from) = port.as_ref()?.host.as_ref()?.recv_from(&mut buffer).ok()?;
        Some((
            on_loopback(from.port()),
            buffer[..length.min(longest)].to_vec(),
        ))
    };
    std::iter::from_fn(next).take(64).collect()
}
