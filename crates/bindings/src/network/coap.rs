//! CoAP's messages, between a board's message layer and the library's server and client.
//!
//! On RIOT the message layer is gcoap. It has the socket, parses and builds messages, repeats
//! confirmable requests, matches responses to requests, and runs DTLS.

use super::ledger::Chore;
use super::net::{Net, destination};
use super::station::{Cause, Kind, LARGEST, Messages, Route, Station, is_request, names};
use super::{Address, Endpoint, Sent, Unsent, outcome};
use crate::claims::{Opened, Refusal, status};
use ocaml_riot_vm::{Result, Runtime, Service, Value, Vm};

pub const TOKEN_LENGTH: usize = 8;

/// That of one of the node's own requests.
pub type Token = [u8; TOKEN_LENGTH];

/// A message with more options is malformed, lest a small one take much of the heap.
pub const MOST_OPTIONS: usize = 32;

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
    /// Builds a datagram for `send`, unless it would be too large.
    fn encode(message: Message<'_, '_>, send: impl FnOnce(&[u8]) -> Sent) -> Sent;

    // The message layer runs when these are called.

    fn fresh_id(&mut self) -> u16;
    fn fresh_token(&mut self) -> Token;
    /// Sends a request, and repeats a confirmable one until it is acknowledged. Its responses reach
    /// the station until one is final, it is abandoned, or the layer's own time for it is over.
    fn request(&mut self, route: Route, datagram: &[u8]) -> Sent;
    /// Sends a datagram once, and keeps no record of it.
    fn transmit(&mut self, route: Route, datagram: &[u8]) -> Sent;
    /// Stops the layer's clock for the request to `peer` that has this token, if there is one.
    fn keep_waiting(&mut self, peer: Endpoint, token: &Token);
    /// Does nothing if no request to `peer` has this token.
    fn abandon(&mut self, peer: Endpoint, token: &Token);
}

/// The start of a message that has no token yet.
fn header(kind: Kind, code: u8, id: u16) -> [u8; 4] {
    let [high, low] = id.to_be_bytes();
    [0x40 | (kind as u8) << 4, code, high, low]
}

/// Does what screening has found due. The message layer calls it, so it does not wait for the program.
pub fn do_chores(board: &mut impl Coap) {
    while let Some(chore) = board.with_station(|station| station.ledger.next_chore()) {
        match chore {
            Chore::KeepWaiting(peer, token) => board.keep_waiting(peer, &token),
            Chore::AcknowledgeAgain(route, id) => {
                _ = board.transmit(route, &header(Kind::Acknowledgement, 0, id));
            }
        }
    }
}

/// Stops serving, as is also due when the program has ended.
pub fn release(board: &mut impl Coap) {
    board.with_station(|station| {
        (station.serving, station.in_hand) = (false, false);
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

fn inbox(station: &mut Station, for_server: bool) -> &mut Messages {
    match for_server {
        true => &mut station.for_server,
        false => &mut station.for_client,
    }
}

/// The first message, if any. It stays the first until it is finished, so a full arena cannot lose it.
fn first<B: Coap>(vm: &mut Vm<B>, for_server: bool) -> Result<Value> {
    let (runtime, board) = vm.split();
    board.with_station(|station| {
        loop {
            if for_server {
                station.in_hand = station.for_server.count() > 0;
            }
            let inbox = inbox(station, for_server);
            let Some((route, datagram)) = inbox.first() else {
                return Ok(Value::int(0));
            };
            let truncated = datagram.len() > LARGEST;
            let message = B::decode(datagram, |it| to_value(runtime, route, it, truncated));
            match message.transpose()? {
                Some(message) if message != Value::int(0) => return Ok(message),
                _ => inbox.drop_first(),
            }
            station.count(Cause::Malformed);
        }
    })
}

fn finish<B: Coap>(vm: &mut Vm<B>, for_server: bool) {
    vm.board.with_station(|station| {
        if !for_server || core::mem::take(&mut station.in_hand) {
            inbox(station, for_server).drop_first();
        }
    });
}

fn overflow<B: Coap>(vm: &mut Vm<B>, (): ()) {
    vm.board.with_station(|it| it.count(Cause::Overflow));
}

/// Does nothing, but the optimiser must keep the bytes until here.
fn keep_alive<B: Coap>(_: &mut Vm<B>, _: Value) {}

/// Finishes the message that the server has in hand, if any, for which the arena has no room.
/// A request is answered with 5.00. What gets no answer is counted. Tells whether there was one.
fn give_up<B: Coap>(vm: &mut Vm<B>, (): ()) -> Result<bool> {
    const INTERNAL_ERROR: u8 = 5 << 5;
    let board = running(vm)?;
    if !board.with_station(|station| station.in_hand) {
        return Ok(false);
    }
    let fresh_id = board.fresh_id();
    let answer = board.with_station(|station| {
        let (route, request) = station.for_server.first()?;
        let (id, token) = names(request).filter(|_| is_request(request[1]) && !route.multicast)?;
        let mut start = match Kind::from_bits(request[0] >> 4) {
            Kind::Confirmable => header(Kind::Acknowledgement, INTERNAL_ERROR, id),
            kind => header(kind, INTERNAL_ERROR, fresh_id),
        };
        start[0] |= token.len() as u8;
        let mut answer = heapless::Vec::<u8, { 4 + TOKEN_LENGTH }>::from_slice(&start).ok()?;
        answer.extend_from_slice(token).ok()?;
        Some((route, answer))
    });
    finish(vm, true);
    match answer {
        Some((route, answer)) => _ = vm.board.transmit(route, &answer),
        None => overflow(vm, ()),
    }
    Ok(true)
}

/// Sends a request, whose responses are then awaited until it is abandoned.
fn open_exchange(board: &mut impl Coap, route: Route, datagram: &[u8]) -> Sent {
    let names = names(datagram).and_then(|(id, token)| Some((id, Token::try_from(token).ok()?)));
    let Some((id, token)) = names else {
        return board.transmit(route, datagram);
    };
    let kind = Kind::from_bits(datagram[0] >> 4);
    // The acknowledgement may come before the sending has returned.
    board.with_station(|station| station.ledger.open(route.peer, id, token));
    let sent = board.request(route, datagram);
    match sent {
        Ok(()) if kind == Kind::Confirmable => {}
        Ok(()) => board.keep_waiting(route.peer, &token),
        Err(_) => board.with_station(|station| station.ledger.close(&token)),
    }
    sent
}

fn send<B: Coap>(vm: &mut Vm<B>, record: Value) -> Result<i32> {
    send_by(vm, record, B::transmit)
}

/// It is apart from [`send`], so that a firmware with no client has no code for requests.
fn ask<B: Coap>(vm: &mut Vm<B>, record: Value) -> Result<i32> {
    send_by(vm, record, open_exchange)
}

fn send_by<B: Coap>(
    vm: &mut Vm<B>,
    record: Value,
    carry: fn(&mut B, Route, &[u8]) -> Sent,
) -> Result<i32> {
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
    if memory.list(options).count() > MOST_OPTIONS {
        return Ok(outcome(Err(Unsent::TooLarge)));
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
        let route = Route { peer, ..route };
        B::encode(message, |datagram| carry(board, route, datagram))
    })))
}

fn abandon<B: Coap>(vm: &mut Vm<B>, peer: Value, token: Value) -> Result<()> {
    let memory = vm.memory();
    let (peer, token) = (Endpoint::read(vm, peer)?, memory.bytes(token));
    if let Ok(token) = token.try_into() {
        let board = running(vm)?;
        board.with_station(|station| station.ledger.close(token));
        if let Ok(peer) = destination(board, peer) {
            board.abandon(peer, token);
        }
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
    first(Bool) -> Any, World = "riot_coap_first";
    finish(Bool) -> Unit, World = "riot_coap_finish";
    overflow(Unit) -> Unit, World = "riot_coap_overflow";
    keep_alive(Read) -> Unit, World = "riot_coap_keep_alive";
    give_up(Unit) -> Bool, World = "riot_coap_give_up";
    send(Inspect) -> Int, World = "riot_coap_send";
    ask(Inspect) -> Int, World = "riot_coap_ask";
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
