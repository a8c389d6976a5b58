//! CoAP's messages, between a board's message layer and the library's server and client.
//!
//! On RIOT the message layer is gcoap. It has the socket, parses and builds messages, repeats
//! confirmable ones, matches responses to requests, and runs DTLS.

use super::net::{Net, destination};
use super::station::{Cause, Kind, LARGEST, Route, Station};
use super::{Address, Endpoint, Sent, outcome};
use crate::claims::{Opened, Refusal, status};
use ocaml_riot_vm::{Result, Runtime, Service, Value, Vm};

pub const TOKEN_LENGTH: usize = 8;

/// A message with more options is malformed, lest a small one take much of the heap.
const MOST_OPTIONS: usize = 32;

pub struct Message<'a, 'options> {
    pub kind: Kind,
    pub code: u8,
    pub id: u16,
    /// At most [`TOKEN_LENGTH`] bytes.
    pub token: &'a [u8],
    /// By ascending number.
    pub options: &'options mut dyn Iterator<Item = (u16, &'a [u8])>,
    pub payload: &'a [u8],
}

pub trait Coap: Net {
    /// Lends the station, while the message layer cannot touch it.
    fn with_station<R>(&mut self, f: impl FnOnce(&mut Station) -> R) -> R;
    /// Starts the message layer, for a server or a client, unless it runs. From then on each
    /// arrival ends [`Events::wait`](crate::event::Events::wait).
    fn start_coap(&mut self, as_server: bool) -> Opened;
    /// Parses a datagram from the station.
    fn decode<R>(datagram: &mut [u8], f: impl FnOnce(Message<'_, '_>) -> R) -> Option<R>;

    // The message layer runs when these are called.

    fn fresh_id(&mut self) -> u16;
    fn fresh_token(&mut self) -> [u8; TOKEN_LENGTH];
    /// Sends a message, and repeats a confirmable one until it is acknowledged. The responses to
    /// a request reach the station until one is final, or the request is abandoned.
    fn send_message(&mut self, route: Route, message: Message<'_, '_>) -> Sent;
    /// Does nothing if no request to `peer` has this token.
    fn abandon(&mut self, peer: Endpoint, token: &[u8; TOKEN_LENGTH]);
}

/// Stops serving, as is also due when the program has ended.
pub fn release(board: &mut impl Coap) {
    board.with_station(|station| {
        station.serving = false;
        station.for_server.clear();
    });
}

fn serve<B: Coap>(vm: &mut Vm<B>, (): ()) -> i32 {
    if vm.board.with_station(|station| station.serving) {
        return status(Err(Refusal::Taken));
    }
    let started = vm.board.start_coap(true);
    vm.board
        .with_station(|station| station.serving = started.is_ok());
    status(started)
}

fn stop<B: Coap>(vm: &mut Vm<B>, (): ()) {
    release(&mut vm.board);
}

fn start<B: Coap>(vm: &mut Vm<B>, (): ()) -> i32 {
    status(vm.board.start_coap(false))
}

/// The library has started the message layer, but anyone can declare an external.
fn running<B: Coap>(vm: &mut Vm<B>) -> Result<&mut B> {
    match vm.board.start_coap(false) {
        Ok(()) => Ok(&mut vm.board),
        Err(_) => Err(vm.invalid_argument("Riot: CoAP is not running")),
    }
}

fn id<B: Coap>(vm: &mut Vm<B>, (): ()) -> Result<i32> {
    Ok(running(vm)?.fresh_id().into())
}

fn token<B: Coap>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
    let token = running(vm)?.fresh_token();
    vm.string(&token)
}

fn dropped<B: Coap>(vm: &mut Vm<B>, cause: i32) -> i32 {
    let tally = |station: &mut Station| station.dropped.get(cause as usize).copied();
    vm.board.with_station(tally).map_or(0, |tally| tally.0)
}

/// OCaml's `Riot_coap_message.t option`.
fn to_value(
    runtime: &mut Runtime,
    route: Route,
    message: Message<'_, '_>,
    truncated: bool,
) -> Result<Value> {
    let (mut options, mut last) = (Value::int(0), None);
    for (index, (number, bytes)) in message.options.enumerate() {
        if index == MOST_OPTIONS {
            return Ok(Value::int(0));
        }
        let option = [Value::int(number.into()), runtime.string(bytes)?];
        let cell = [runtime.block(0, option)?, Value::int(0)];
        let cell = runtime.block(0, cell)?;
        match last.replace(cell) {
            // SAFETY: `last` is a new cell of this list.
            Some(last) => unsafe { runtime.write_field(last, 1, cell) },
            None => options = cell,
        }
    }
    let fields = [
        Value::int(message.kind as i32),
        Value::int(message.code.into()),
        Value::int(message.id.into()),
        runtime.string(message.token)?,
        options,
        runtime.string(message.payload)?,
        route.peer.to_value(runtime)?,
        route.local.to_value(runtime)?,
        Value::bool(route.multicast),
        Value::bool(truncated),
    ];
    runtime.block(0, fields)?.some(runtime)
}

/// The next message, if any. It stays queued if it cannot be allocated.
fn take<B: Coap>(vm: &mut Vm<B>, for_server: bool) -> Result<Value> {
    let (runtime, board) = vm.split();
    board.with_station(|station| {
        loop {
            let inbox = if for_server {
                &mut station.for_server
            } else {
                &mut station.for_client
            };
            let Some((route, datagram)) = inbox.first() else {
                return Ok(Value::int(0));
            };
            let truncated = datagram.len() > LARGEST;
            let message = B::decode(datagram, |it| to_value(runtime, route, it, truncated));
            let message = message.transpose()?;
            inbox.drop_first();
            match message {
                Some(message) if message != Value::int(0) => return Ok(message),
                _ => station.count(Cause::Malformed),
            }
        }
    })
}

fn send<B: Coap>(vm: &mut Vm<B>, record: Value) -> Result<i32> {
    let memory = vm.memory();
    let [kind, code, id, token, options, payload, peer, local] =
        core::array::from_fn(|index| memory.field(record, index as u32));
    let route = Route {
        local: Address::read(vm, local)?,
        ..Route::to(Endpoint::read(vm, peer)?)
    };
    let number = |option| memory.field(option, 0).as_int() as u16;
    let token = memory.bytes(token);
    if token.len() > TOKEN_LENGTH || !memory.list(options).map(number).is_sorted() {
        return Err(vm.invalid_argument("Riot: not a CoAP message"));
    }
    let message = Message {
        kind: Kind::from_bits(kind.as_int() as u8),
        code: code.as_int() as u8,
        id: id.as_int() as u16,
        token,
        options: &mut memory
            .list(options)
            .map(|option| (number(option), memory.bytes(memory.field(option, 1)))),
        payload: memory.bytes(payload),
    };
    let board = running(vm)?;
    let peer = destination(board, route.peer);
    Ok(outcome(peer.and_then(|peer| {
        board.send_message(Route { peer, ..route }, message)
    })))
}

fn abandon<B: Coap>(vm: &mut Vm<B>, peer: Value, token: Value) -> Result<()> {
    let memory = vm.memory();
    let (peer, token) = (Endpoint::read(vm, peer)?, memory.bytes(token));
    if let Ok(token) = token.try_into() {
        running(vm)?.abandon(peer, token);
    }
    Ok(())
}

pub const SERVICE: Service = Service::named("coap")
    .modules(&["sock_udp", "gcoap"])
    .needs(&[&super::net::SERVICE]);

ocaml_riot_vm::primitives! {
    for Coap, needs SERVICE;
    serve(Unit) -> Int, World = "riot_coap_serve";
    stop(Unit) -> Unit, World = "riot_coap_stop";
    start(Unit) -> Int, World = "riot_coap_start";
    id(Unit) -> Int, World = "riot_coap_id";
    token(Unit) -> String, World = "riot_coap_token";
    dropped(Int) -> Int, World = "riot_coap_dropped";
    take(Bool) -> Any, World = "riot_coap_take";
    send(Inspect) -> Int, World = "riot_coap_send";
    abandon(Inspect, Read) -> Unit, World = "riot_coap_abandon";
}

/// DTLS under CoAP, with one pre-shared key.
pub mod dtls {
    use super::*;

    /// tinydtls's limits.
    pub const LONGEST_IDENTITY: usize = 32;
    pub const LONGEST_KEY: usize = 16;

    pub trait Dtls: Coap {
        /// From now on the message layer, which runs, sends and hears nothing unprotected.
        /// Neither argument is empty or too long.
        fn protect(&mut self, identity: &[u8], key: &[u8]) -> Opened;
    }

    fn protect<B: Dtls>(vm: &mut Vm<B>, identity: Value, key: Value) -> i32 {
        let memory = vm.memory();
        let (identity, key) = (memory.bytes(identity), memory.bytes(key));
        let board = &mut vm.board;
        status(match (identity.len(), key.len()) {
            _ if board.with_station(|station| station.serving) => Err(Refusal::Taken),
            (1..=LONGEST_IDENTITY, 1..=LONGEST_KEY) => board
                .start_coap(false)
                .and_then(|()| board.protect(identity, key)),
            _ => Err(Refusal::Unsupported),
        })
    }

    pub const SERVICE: Service = Service::named("dtls")
        .modules(&["gcoap_dtls", "prng_sha256prng"])
        .packages(&["tinydtls"])
        .needs(&[&super::SERVICE]);

    ocaml_riot_vm::primitives! {
        for Dtls, needs SERVICE;
        protect(Read, Read) -> Int, World = "riot_dtls_protect";
    }
}
