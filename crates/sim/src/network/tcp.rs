//! TCP on the host's sockets, in segments of a board's size.
//!
//! While the link is down nothing moves, and afterwards all goes on, as TCP's repetitions would have it.

use std::io::{self, ErrorKind, Read};
use std::net::SocketAddr;
use std::time::Duration;

use ocaml_riot_bindings::network::Endpoint;
use ocaml_riot_bindings::network::tcp::{CONNECTIONS, Condition, LISTENERS, Tcp};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use socket2::{Socket, Type};

use super::link::{FIRST_EPHEMERAL, from_host, socket_for};
use crate::world::World;

/// What a board holds of each direction of a connection.
const SEGMENT: usize = 1220;

struct Connection {
    peer: Endpoint,
    /// There is none before the link has been up, nor after a failure.
    host: Option<Socket>,
    condition: Condition,
    /// The listener at which it waits to be accepted.
    waits_at: Option<usize>,
    incoming: Vec<u8>,
    has_ended: bool,
    /// What was written while the link was down.
    outgoing: Vec<u8>,
    /// The host's socket took no more.
    is_full: bool,
}

struct Listener {
    port: u16,
    host: Vec<Socket>,
}

#[derive(Default)]
pub(super) struct Layer {
    connections: [Option<Connection>; CONNECTIONS],
    /// The program has closed these, before their last bytes could be sent.
    closing: Vec<Connection>,
    listeners: [Option<Listener>; LISTENERS],
}

fn is_writable(socket: &Socket) -> bool {
    let mut sockets = [PollFd::new(socket, PollFlags::OUT)];
    poll(&mut sockets, Some(&Timespec::default())) == Ok(1)
}

/// Makes closing send a reset.
fn break_off(socket: &Socket) {
    _ = socket.set_linger(Some(Duration::ZERO));
}

impl Connection {
    fn new(peer: Endpoint, condition: Condition) -> Self {
        Self {
            peer,
            host: None,
            condition,
            waits_at: None,
            incoming: Vec::new(),
            has_ended: false,
            outgoing: Vec::new(),
            is_full: false,
        }
    }

    fn fail(&mut self, error: &io::Error) {
        self.host = None;
        self.condition = match error.kind() {
            ErrorKind::ConnectionRefused => Condition::Refused,
            ErrorKind::TimedOut => Condition::Timeout,
            ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => Condition::Reset,
            _ => Condition::Unreachable,
        };
    }

    fn dial(&mut self) -> io::Result<()> {
        let to = SocketAddr::new(self.peer.address.ip().to_canonical(), self.peer.port);
        let socket = self.host.insert(socket_for(to, Type::STREAM)?);
        socket.set_tcp_nodelay(true)?;
        match socket.connect(&to.into()) {
            Err(error)
                if error.raw_os_error() == Some(rustix::io::Errno::INPROGRESS.raw_os_error()) =>
            {
                Ok(())
            }
            result => result,
        }
    }

    fn exchange(&mut self) -> io::Result<()> {
        if self.condition == Condition::Connecting && self.host.is_none() {
            self.dial()?;
        }
        let Some(mut socket) = self.host.as_ref() else {
            return Ok(());
        };
        if self.condition == Condition::Connecting {
            if !is_writable(socket) {
                return Ok(());
            }
            match socket.take_error()? {
                Some(error) => return Err(error),
                None => self.condition = Condition::Open,
            }
        }
        self.is_full = self.is_full && !is_writable(socket);
        if self.incoming.is_empty() && !self.has_ended {
            let mut segment = [0; SEGMENT];
            match socket.read(&mut segment) {
                Ok(0) => self.has_ended = true,
                Ok(length) => self.incoming.extend(&segment[..length]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
        }
        if !self.outgoing.is_empty() {
            let outgoing = std::mem::take(&mut self.outgoing);
            let sent = self.send(&outgoing);
            self.outgoing.extend(&outgoing[sent..]);
        }
        Ok(())
    }

    fn send(&mut self, bytes: &[u8]) -> usize {
        match self.host.as_ref().map(|socket| socket.send(bytes)) {
            Some(Ok(sent)) => return sent,
            Some(Err(error)) if error.kind() != ErrorKind::WouldBlock => self.fail(&error),
            _ => self.is_full = true,
        }
        0
    }

    fn has_room(&self) -> bool {
        !self.is_full && self.outgoing.is_empty()
    }

    /// Moves what can move, and tells whether the program could see a change.
    fn advance(&mut self) -> bool {
        let view = |it: &Self| (it.condition, it.incoming.len(), it.has_ended, it.has_room());
        let before = view(self);
        if let Err(error) = self.exchange() {
            self.fail(&error);
        }
        view(self) != before
    }

    fn interest(&self) -> Option<PollFd<'_>> {
        let mut flags = PollFlags::empty();
        flags.set(PollFlags::IN, self.incoming.is_empty() && !self.has_ended);
        flags.set(
            PollFlags::OUT,
            self.condition == Condition::Connecting || !self.has_room(),
        );
        let socket = self.host.as_ref().filter(|_| !flags.is_empty())?;
        Some(PollFd::new(socket, flags))
    }
}

impl Layer {
    pub fn is_in_use(&self) -> bool {
        let has_socket =
            |it: &Connection| it.host.is_some() || it.condition == Condition::Connecting;
        self.connections
            .iter()
            .flatten()
            .chain(&self.closing)
            .any(has_socket)
            || self
                .listeners
                .iter()
                .flatten()
                .any(|it| !it.host.is_empty())
    }

    /// What [`Self::advance`] would act on.
    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        let connections = self.connections.iter().flatten().chain(&self.closing);
        let listeners = self.listeners.iter().flatten().flat_map(|it| &it.host);
        (connections.filter_map(Connection::interest))
            .chain(listeners.map(|it| PollFd::new(it, PollFlags::IN)))
    }

    /// Tells whether the program could see a change. The link is up.
    pub fn advance(&mut self) -> bool {
        let mut has_changed = false;
        for (number, listener) in self.listeners.iter().enumerate() {
            let sockets = listener.iter().flat_map(|it| &it.host);
            for (socket, peer) in sockets.filter_map(|it| it.accept().ok()) {
                let is_set = socket
                    .set_nonblocking(true)
                    .and(socket.set_tcp_nodelay(true));
                let free = self.connections.iter_mut().find(|it| it.is_none());
                let (Ok(()), Some(free), Some(peer)) = (is_set, free, peer.as_socket()) else {
                    break_off(&socket);
                    continue;
                };
                *free = Some(Connection {
                    host: Some(socket),
                    waits_at: Some(number),
                    ..Connection::new(from_host(peer), Condition::Open)
                });
                has_changed = true;
            }
        }
        for connection in self.connections.iter_mut().flatten() {
            has_changed |= connection.advance();
        }
        let closing = self.closing.len();
        self.closing.retain_mut(|connection| {
            connection.advance();
            connection.host.is_some() && !connection.outgoing.is_empty()
        });
        has_changed || self.closing.len() < closing
    }

    fn client_of(&self, listener: usize) -> Option<usize> {
        let waits =
            |it: &Option<Connection>| it.as_ref().is_some_and(|it| it.waits_at == Some(listener));
        self.connections.iter().position(waits)
    }
}

impl World<'_> {
    fn connection(&mut self, number: usize) -> &mut Connection {
        let connection = self.chip.network.tcp.connections[number].as_mut();
        connection.expect("the bindings have checked it")
    }
}

impl Tcp for &mut World<'_> {
    fn connect(&mut self, to: Endpoint) -> Option<usize> {
        let number = self
            .chip
            .network
            .tcp
            .connections
            .iter()
            .position(Option::is_none)?;
        let condition = if self.loopback.unplugged || self.link.to_host(to).is_none() {
            Condition::Unreachable
        } else {
            self.keep_to_host_time();
            Condition::Connecting
        };
        self.chip.network.tcp.connections[number] = Some(Connection::new(to, condition));
        Some(number)
    }

    fn condition(&mut self, connection: usize) -> Option<Condition> {
        let connection = self.chip.network.tcp.connections[connection].as_ref()?;
        connection
            .waits_at
            .is_none()
            .then_some(connection.condition)
    }

    fn peer(&mut self, connection: usize) -> Endpoint {
        self.connection(connection).peer
    }

    fn is_readable(&mut self, connection: usize) -> bool {
        let connection = self.connection(connection);
        !connection.incoming.is_empty() || connection.has_ended
    }

    fn is_writable(&mut self, connection: usize) -> bool {
        self.connection(connection).has_room()
    }

    fn receive(&mut self, connection: usize, room: &mut [u8]) -> usize {
        let incoming = &mut self.connection(connection).incoming;
        let length = room.len().min(incoming.len());
        room[..length].copy_from_slice(incoming.drain(..length).as_slice());
        length
    }

    fn transmit(&mut self, connection: usize, bytes: &[u8]) -> usize {
        let (is_up, segment) = (self.link.is_up(), &bytes[..bytes.len().min(SEGMENT)]);
        let connection = self.connection(connection);
        if !is_up {
            connection.outgoing.extend(segment);
            return segment.len();
        }
        let sent = connection.send(segment);
        let has_failed = connection.condition != Condition::Open;
        self.chip.woken |= has_failed;
        sent
    }

    fn reset(&mut self, connection: usize) {
        let connection = self.connection(connection);
        connection.host.iter().for_each(break_off);
        connection.fail(&ErrorKind::ConnectionReset.into());
        self.chip.woken = true;
    }

    fn disconnect(&mut self, connection: usize) {
        let layer = &mut self.chip.network.tcp;
        let connection = layer.connections[connection].take();
        match connection.filter(|it| it.condition == Condition::Open) {
            Some(it) if !it.incoming.is_empty() => it.host.iter().for_each(break_off),
            Some(it) if !it.outgoing.is_empty() || !self.link.is_up() => layer.closing.push(it),
            _ => {}
        }
    }

    fn is_delivering(&mut self) -> bool {
        let layer = &self.chip.network.tcp;
        let has_more = |it: &Connection| it.host.is_some() && !it.outgoing.is_empty();
        !layer.closing.is_empty() || layer.connections.iter().flatten().any(has_more)
    }

    fn listen(&mut self, listener: usize, port: u16) -> bool {
        let opened = if self.loopback.unplugged {
            let port = if port == 0 {
                FIRST_EPHEMERAL + listener as u16
            } else {
                port
            };
            Ok(Listener {
                port,
                host: Vec::new(),
            })
        } else {
            self.keep_to_host_time();
            self.link.bind(Type::STREAM, port).and_then(|(port, host)| {
                host.iter().try_for_each(|it| it.listen(16))?;
                Ok(Listener {
                    port,
                    host: host.into(),
                })
            })
        };
        if let Err(error) = &opened {
            self.log(format_args!("cannot listen on port {port}: {error}"));
        }
        let listener = &mut self.chip.network.tcp.listeners[listener];
        *listener = opened.ok();
        listener.is_some()
    }

    fn listening_port(&mut self, listener: usize) -> u16 {
        let listener = self.chip.network.tcp.listeners[listener].as_ref();
        listener.map_or(0, |it| it.port)
    }

    fn has_client(&mut self, listener: usize) -> bool {
        self.chip.network.tcp.client_of(listener).is_some()
    }

    fn accept(&mut self, listener: usize) -> Option<usize> {
        let number = self.chip.network.tcp.client_of(listener)?;
        self.connection(number).waits_at = None;
        Some(number)
    }

    fn unlisten(&mut self, listener: usize) {
        while let Some(client) = self.accept(listener) {
            self.reset(client);
            self.disconnect(client);
        }
        self.chip.network.tcp.listeners[listener] = None;
    }
}
