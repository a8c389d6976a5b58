//! An open UDP port of the board, and the host's sockets behind it.

use std::io;
use std::net::UdpSocket;
use std::rc::Rc;

use ocaml_riot_bindings::network::{Endpoint, Sent, Unsent};
use socket2::Type;

use super::link::{FIRST_EPHEMERAL, Link, from_host};

pub struct Port {
    pub number: u16,
    /// For IPv6 and for IPv4. Without them, what is sent is lost and nothing arrives.
    pub host: Vec<UdpSocket>,
    link: Rc<Link>,
}

impl Port {
    pub fn of_host(link: Rc<Link>, number: u16) -> io::Result<Self> {
        let (number, sockets) = link.bind(Type::DGRAM, number)?;
        let host = sockets.map(UdpSocket::from).into();
        Ok(Self { number, host, link })
    }

    pub fn unplugged(link: Rc<Link>, number: u16) -> Self {
        let number = if number == 0 { FIRST_EPHEMERAL } else { number };
        let host = Vec::new();
        Self { number, host, link }
    }

    pub fn transmit(&self, to: Endpoint, datagram: &[u8]) -> Sent {
        let to = self.link.to_host(to).ok_or(Unsent::Unreachable)?;
        match self.host.get(usize::from(to.is_ipv4())) {
            Some(socket) if self.link.is_up() => match socket.send_to(datagram, to) {
                Ok(_) => Ok(()),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(Unsent::Congested),
                Err(_) => Err(Unsent::Unreachable),
            },
            _ => Ok(()),
        }
    }
}

/// What has come to a port, cut to `longest` bytes each. A flood is taken in portions.
pub fn arrivals(port: &Option<Port>, longest: usize) -> Vec<(Endpoint, Vec<u8>)> {
    let Some(port) = port else {
        return Vec::new();
    };
    let portion = |socket| {
        let next = move || {
            let mut buffer = [0; 2048];
            let (length, from) = UdpSocket::recv_from(socket, &mut buffer).ok()?;
            Some((from_host(from), buffer[..length.min(longest)].to_vec()))
        };
        std::iter::from_fn(next).take(64)
    };
    let all = port.host.iter().flat_map(portion);
    all.filter(|_| port.link.is_up()).collect()
}
