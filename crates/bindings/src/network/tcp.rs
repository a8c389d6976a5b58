//! TCP connections and listeners. Nothing here waits: the library asks again after each interrupt.

use super::net::{Net, destination};
use super::{Endpoint, ipv6};
use crate::slice;
use ocaml_riot_vm::{Result, Service, Value, Vm};

pub const CONNECTIONS: usize = 4;
pub const LISTENERS: usize = 2;

/// OCaml's `condition` and `network.h` have the same order. All after `Open` are failures, and final.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Condition {
    Connecting,
    Open,
    Refused,
    Unreachable,
    Reset,
    Timeout,
    Congested,
    /// The node has no address or route yet, so a later attempt may succeed.
    Offline,
}

/// A connection is a number below [`CONNECTIONS`], and a listener one below [`LISTENERS`]. Whatever
/// changes an answer of these methods ends [`Events::wait`](crate::event::Events::wait).
pub trait Tcp: Net {
    /// Begins to connect, if a connection is free.
    fn connect(&mut self, to: Endpoint) -> Option<usize>;
    /// `None` unless the program holds the connection. The methods below get only one that it does.
    fn condition(&mut self, connection: usize) -> Option<Condition>;
    fn peer(&mut self, connection: usize) -> Endpoint;
    /// Whether bytes wait, or the peer has ended its side in good order.
    fn is_readable(&mut self, connection: usize) -> bool;
    /// Whether an open connection has room for more bytes.
    fn is_writable(&mut self, connection: usize) -> bool;
    /// Takes some of the bytes that wait, and tells how many.
    fn receive(&mut self, connection: usize, room: &mut [u8]) -> usize;
    /// Takes some of the bytes for a writable connection, and tells how many.
    fn transmit(&mut self, connection: usize, bytes: &[u8]) -> usize;
    /// Breaks an open connection off. The program still holds it, as `Reset`.
    fn reset(&mut self, connection: usize);
    /// Takes the connection from the program, and ends it in the background.
    fn disconnect(&mut self, connection: usize);
    /// Whether a peer has yet to acknowledge bytes or a close, on any connection, held or not.
    fn is_delivering(&mut self) -> bool;

    /// Opens a closed listener on the port, or for 0 on a free one, and tells whether it could.
    fn listen(&mut self, listener: usize, port: u16) -> bool;
    /// 0 while it is closed. The methods below get only one that is open.
    fn listening_port(&mut self, listener: usize) -> u16;
    fn has_client(&mut self, listener: usize) -> bool;
    /// Gives the program the connection of a client that waits.
    fn accept(&mut self, listener: usize) -> Option<usize>;
    /// Closes the listener, and resets the clients that wait.
    fn unlisten(&mut self, listener: usize);
}

fn is_held(board: &mut impl Tcp, connection: usize) -> bool {
    connection < CONNECTIONS && board.condition(connection).is_some()
}

fn is_open(board: &mut impl Tcp, connection: usize) -> bool {
    board.condition(connection) == Some(Condition::Open)
}

fn is_listening(board: &mut impl Tcp, listener: usize) -> bool {
    listener < LISTENERS && board.listening_port(listener) != 0
}

fn checked<B: Tcp>(vm: &mut Vm<B>, number: i32, is: fn(&mut B, usize) -> bool) -> Result<usize> {
    if !is(&mut vm.board, number as usize) {
        return Err(vm.invalid_argument("Riot: the socket is not open"));
    }
    Ok(number as usize)
}

/// Closes everything, for when the program has ended.
pub fn release_all(board: &mut impl Tcp) {
    for number in 0..CONNECTIONS.max(LISTENERS) {
        if is_listening(board, number) {
            board.unlisten(number);
        }
        if is_held(board, number) {
            board.disconnect(number);
        }
    }
}

fn or_minus_one(connection: Option<usize>) -> i32 {
    connection.map_or(-1, |number| number as i32)
}

/// Gives the connection, -1 if none is left, or -2 if nothing could connect to that address.
fn connect<B: Tcp>(vm: &mut Vm<B>, to: Value) -> Result<i32> {
    let to = Endpoint::read(vm, to)?;
    Ok(match destination(&mut vm.board, to) {
        Ok(to) if !to.address.is_for_many() => or_minus_one(vm.board.connect(to)),
        _ => -2,
    })
}

fn condition<B: Tcp>(vm: &mut Vm<B>, connection: i32) -> Result<i32> {
    let connection = checked(vm, connection, is_held)?;
    Ok(vm.board.condition(connection).map_or(0, |it| it as i32))
}

fn peer<B: Tcp>(vm: &mut Vm<B>, connection: i32) -> Result<Value> {
    let connection = checked(vm, connection, is_held)?;
    vm.board.peer(connection).to_value(vm)
}

fn readable<B: Tcp>(vm: &mut Vm<B>, connection: i32) -> Result<bool> {
    let connection = checked(vm, connection, is_held)?;
    Ok(vm.board.is_readable(connection))
}

fn writable<B: Tcp>(vm: &mut Vm<B>, connection: i32) -> Result<bool> {
    let connection = checked(vm, connection, is_held)?;
    Ok(is_open(&mut vm.board, connection) && vm.board.is_writable(connection))
}

fn receive<B: Tcp>(vm: &mut Vm<B>, from: i32, bytes: Value, pos: i32, len: i32) -> Result<i32> {
    let (connection, memory) = (checked(vm, from, is_held)?, vm.memory());
    // SAFETY: this is the only view.
    let room = unsafe { slice::destination(vm, &memory, bytes, pos, len)? };
    Ok(vm.board.receive(connection, room) as i32)
}

fn transmit<B: Tcp>(vm: &mut Vm<B>, to: i32, bytes: Value, pos: i32, len: i32) -> Result<i32> {
    let (connection, memory) = (checked(vm, to, is_held)?, vm.memory());
    let bytes = slice::source(vm, &memory, bytes, pos, len)?;
    if bytes.is_empty() || !writable(vm, to)? {
        return Ok(0);
    }
    Ok(vm.board.transmit(connection, bytes) as i32)
}

fn reset<B: Tcp>(vm: &mut Vm<B>, connection: i32) -> Result<()> {
    let connection = checked(vm, connection, is_held)?;
    if is_open(&mut vm.board, connection) {
        vm.board.reset(connection);
    }
    Ok(())
}

fn close<B: Tcp>(vm: &mut Vm<B>, connection: i32) {
    if is_held(&mut vm.board, connection as usize) {
        vm.board.disconnect(connection as usize);
    }
}

fn delivering<B: Tcp>(vm: &mut Vm<B>, (): ()) -> bool {
    vm.board.is_delivering()
}

/// Gives the listener, -1 if none is left, or -2 if the port is not to be had.
fn listen<B: Tcp>(vm: &mut Vm<B>, port: i32) -> Result<i32> {
    let (port, board) = (ipv6::port(vm, port)?, &mut vm.board);
    let is_taken = port != 0 && (0..LISTENERS).any(|it| board.listening_port(it) == port);
    Ok(match (0..LISTENERS).find(|&it| !is_listening(board, it)) {
        None => -1,
        Some(listener) if !is_taken && board.listen(listener, port) => listener as i32,
        Some(_) => -2,
    })
}

fn port<B: Tcp>(vm: &mut Vm<B>, listener: i32) -> Result<i32> {
    let listener = checked(vm, listener, is_listening)?;
    Ok(vm.board.listening_port(listener).into())
}

fn has_client<B: Tcp>(vm: &mut Vm<B>, listener: i32) -> Result<bool> {
    let listener = checked(vm, listener, is_listening)?;
    Ok(vm.board.has_client(listener))
}

fn accept<B: Tcp>(vm: &mut Vm<B>, listener: i32) -> Result<i32> {
    let listener = checked(vm, listener, is_listening)?;
    Ok(or_minus_one(vm.board.accept(listener)))
}

fn stop<B: Tcp>(vm: &mut Vm<B>, listener: i32) {
    if is_listening(&mut vm.board, listener as usize) {
        vm.board.unlisten(listener as usize);
    }
}

pub const SERVICE: Service = Service::named("tcp")
    .modules(&["gnrc_tcp"])
    .needs(&[&super::net::SERVICE]);

ocaml_riot_vm::primitives! {
    for Tcp, needs SERVICE;
    connect(Inspect) -> Int, World = "riot_tcp_connect";
    condition(Int) -> Int, World = "riot_tcp_condition";
    peer(Int) -> Any, World = "riot_tcp_peer";
    readable(Int) -> Bool, World = "riot_tcp_readable";
    writable(Int) -> Bool, World = "riot_tcp_writable";
    receive(Int, Write, Int, Int) -> Int, World = "riot_tcp_receive";
    transmit(Int, Read, Int, Int) -> Int, World = "riot_tcp_transmit";
    reset(Int) -> Unit, World = "riot_tcp_reset";
    close(Int) -> Unit, World = "riot_tcp_close";
    delivering(Unit) -> Bool, World = "riot_tcp_delivering";
    listen(Int) -> Int, World = "riot_tcp_listen";
    port(Int) -> Int, World = "riot_tcp_port";
    has_client(Int) -> Bool, World = "riot_tcp_has_client";
    accept(Int) -> Int, World = "riot_tcp_accept";
    stop(Int) -> Unit, World = "riot_tcp_stop";
}
