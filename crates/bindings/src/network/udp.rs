//! UDP sockets.

use super::net::{Net, destination};
use super::{Endpoint, Inbox, Sent, Tally, Unsent, ipv6, outcome};
use crate::claims::Refusal;
use ocaml_riot_vm::{Result, Service, Value, Vm};

pub const SOCKETS: usize = 4;

/// What IPv6 carries over any link without fragments of its own.
const LARGEST: usize = 1232;

#[derive(Default)]
pub struct Socket {
    /// 0 while it is closed.
    port: u16,
    inbox: Inbox<Endpoint, 8, 1536>,
    dropped: Tally,
}

impl Socket {
    pub const fn new() -> Self {
        Self {
            port: 0,
            inbox: Inbox::new(),
            dropped: Tally(0),
        }
    }

    /// Keeps a datagram that has arrived, or counts it.
    pub fn deliver(&mut self, from: Endpoint, datagram: &[u8]) {
        if !self.inbox.push(from, datagram) {
            self.count_dropped();
        }
    }

    pub fn count_dropped(&mut self) {
        self.dropped.add_one();
    }
}

/// A socket is a number below [`SOCKETS`].
pub trait Udp: Net {
    /// Lends a socket, while the network stack cannot touch it.
    fn with_socket<R>(&mut self, socket: usize, f: impl FnOnce(&mut Socket) -> R) -> R;
    /// Binds a closed socket to the port, or for 0 to a free one, and gives the port. From then
    /// on it delivers, and each arrival ends [`Events::wait`](crate::event::Events::wait).
    fn bind(&mut self, socket: usize, port: u16) -> core::result::Result<u16, Refusal>;
    fn unbind(&mut self, socket: usize);
    fn send_to(&mut self, socket: usize, to: Endpoint, datagram: &[u8]) -> Sent;
}

fn is_open(board: &mut impl Udp, socket: usize) -> bool {
    socket < SOCKETS && board.with_socket(socket, |socket| socket.port != 0)
}

fn held<B: Udp>(vm: &mut Vm<B>, socket: i32) -> Result<usize> {
    if !is_open(&mut vm.board, socket as usize) {
        return Err(vm.invalid_argument("Riot: the socket is not open"));
    }
    Ok(socket as usize)
}

fn release(board: &mut impl Udp, socket: usize) {
    if is_open(board, socket) {
        board.unbind(socket);
        board.with_socket(socket, |socket| {
            socket.inbox.clear();
            (socket.port, socket.dropped) = (0, Tally(0));
        });
    }
}

/// Closes every socket, for when the program has ended.
pub fn release_all(board: &mut impl Udp) {
    (0..SOCKETS).for_each(|socket| release(board, socket));
}

/// Gives the socket, -1 if none is left, or -2 if the port is not to be had.
fn bind<B: Udp>(vm: &mut Vm<B>, port: i32) -> Result<i32> {
    let port = ipv6::port(vm, port)?;
    let Some(socket) = (0..SOCKETS).find(|&socket| !is_open(&mut vm.board, socket)) else {
        return Ok(-1);
    };
    let Ok(port) = vm.board.bind(socket, port) else {
        return Ok(-2);
    };
    vm.board.with_socket(socket, |socket| socket.port = port);
    Ok(socket as i32)
}

fn close<B: Udp>(vm: &mut Vm<B>, socket: i32) {
    release(&mut vm.board, socket as usize);
}

fn port<B: Udp>(vm: &mut Vm<B>, socket: i32) -> Result<i32> {
    let socket = held(vm, socket)?;
    Ok(vm.board.with_socket(socket, |socket| socket.port.into()))
}

fn dropped<B: Udp>(vm: &mut Vm<B>, socket: i32) -> Result<i32> {
    let socket = held(vm, socket)?;
    Ok(vm.board.with_socket(socket, |socket| socket.dropped.0))
}

fn send<B: Udp>(vm: &mut Vm<B>, socket: i32, to: Value, datagram: Value) -> Result<i32> {
    let (socket, to) = (held(vm, socket)?, Endpoint::read(vm, to)?);
    Ok(outcome(match vm.memory().bytes(datagram) {
        datagram if datagram.len() > LARGEST => Err(Unsent::TooLarge),
        datagram => {
            destination(&mut vm.board, to).and_then(|to| vm.board.send_to(socket, to, datagram))
        }
    }))
}

fn pending<B: Udp>(vm: &mut Vm<B>, socket: i32) -> Result<bool> {
    let socket = held(vm, socket)?;
    Ok(vm.board.with_socket(socket, |it| it.inbox.count() > 0))
}

/// The next datagram and its sender. It stays the next until it is finished.
fn first<B: Udp>(vm: &mut Vm<B>, socket: i32) -> Result<Value> {
    let socket = held(vm, socket)?;
    let (runtime, board) = vm.split();
    board.with_socket(socket, |socket| {
        let Some((from, datagram)) = socket.inbox.first() else {
            return Err(runtime.invalid_argument("Riot: nothing has arrived"));
        };
        let pair = [from.to_value(runtime)?, runtime.string(datagram)?];
        runtime.block(0, pair)
    })
}

fn finish<B: Udp>(vm: &mut Vm<B>, socket: i32, is_dropped: bool) -> Result<()> {
    let socket = held(vm, socket)?;
    vm.board.with_socket(socket, |socket| {
        socket.inbox.drop_first();
        if is_dropped {
            socket.dropped.add_one();
        }
    });
    Ok(())
}

pub const SERVICE: Service = Service::named("udp")
    .modules(&["sock_udp", "sock_async"])
    .needs(&[&super::net::SERVICE]);

ocaml_riot_vm::primitives! {
    for Udp, needs SERVICE;
    bind(Int) -> Int, World = "riot_udp_bind";
    close(Int) -> Unit, World = "riot_udp_close";
    port(Int) -> Int, World = "riot_udp_port";
    dropped(Int) -> Int, World = "riot_udp_dropped";
    send(Int, Inspect, Read) -> Int, World = "riot_udp_send";
    pending(Int) -> Bool, World = "riot_udp_pending";
    first(Int) -> Any, World = "riot_udp_first";
    finish(Int, Bool) -> Unit, World = "riot_udp_finish";
}
