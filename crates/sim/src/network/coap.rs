//! Stands in for gcoap: CoAP's message layer, with its limits and its short memory.
//!
//! The client has a socket of its own, so that it can run beside a server on the same host.

use coap_lite::{CoapOption, MessageClass, MessageType, Packet, ResponseType};
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::network::coap::{Coap, Message, Token, dtls::Dtls};
use ocaml_riot_bindings::network::station::{Kind, LARGEST, Route, Station, is_request, names};
use ocaml_riot_bindings::network::{Endpoint, MOST_EXCHANGES, Sent, Unsent};

use super::link::on_loopback;
use super::port::{Port, arrivals};
use crate::world::{Time, World};

const CLIENT: usize = 0;
const SERVER: usize = 1;

const MOST_CONFIRMABLE: usize = 3;
const FIRST_PAUSE: Time = 2_000_000;
const REPETITIONS: u32 = 4;
const NON_CONFIRMABLE_WAIT: Time = 5_000_000;

/// In the order of [`Kind`].
const TYPES: [MessageType; 4] = [
    MessageType::Confirmable,
    MessageType::NonConfirmable,
    MessageType::Acknowledgement,
    MessageType::Reset,
];

/// A request that awaits responses.
struct Exchange {
    peer: Endpoint,
    id: u16,
    token: Vec<u8>,
    /// A confirmable request holds a buffer until its first response, even once it is acknowledged.
    buffer: Option<Vec<u8>>,
    is_acknowledged: bool,
    pauses_left: u32,
    /// When the pause ends. With none left, the request is then forgotten.
    due: Option<Time>,
}

#[derive(Default)]
pub(super) struct Layer {
    pub sockets: [Option<Port>; 2],
    station: Station,
    exchanges: Vec<Exchange>,
    last_id: u16,
}

impl Layer {
    fn send(&self, socket: usize, peer: Endpoint, datagram: &[u8]) -> Sent {
        let socket = self.sockets[socket].as_ref();
        socket.ok_or(Unsent::Unreachable)?.transmit(peer, datagram)
    }

    pub fn next_repetition(&self) -> Option<Time> {
        self.exchanges.iter().filter_map(|it| it.due).min()
    }

    pub fn repeat(&mut self, now: Time) {
        let is_due = |exchange: &Exchange| exchange.due.is_some_and(|due| due <= now);
        let mut exchanges = std::mem::take(&mut self.exchanges);
        exchanges.retain(|it| !is_due(it) || it.pauses_left > 0);
        for exchange in exchanges.iter_mut().filter(|it| is_due(it)) {
            if let (Some(datagram), false) = (&exchange.buffer, exchange.is_acknowledged) {
                _ = self.send(CLIENT, exchange.peer, datagram);
            }
            exchange.pauses_left -= 1;
            exchange.due = Some(now + (FIRST_PAUSE << (REPETITIONS - exchange.pauses_left)));
        }
        self.exchanges = exchanges;
    }

    fn position(&self, peer: Endpoint, token: &[u8]) -> Option<usize> {
        let is_meant = |it: &Exchange| it.peer == responder(peer) && it.token == token;
        self.exchanges.iter().position(is_meant)
    }

    /// Takes what one of the board's own sockets has sent to a group that the board is in, if it
    /// is for the server. The host's sockets could not tell that it was sent to a group.
    pub fn hear_group(&mut self, from: u16, to: u16, datagram: &[u8]) -> bool {
        let is_for_server = self.sockets[SERVER]
            .as_ref()
            .is_some_and(|it| it.number == to);
        if is_for_server {
            let route = Route {
                multicast: true,
                ..Route::to(on_loopback(from))
            };
            self.receive(SERVER, route, &datagram[..datagram.len().min(LARGEST + 1)]);
        }
        is_for_server
    }

    /// Tells whether anything had arrived.
    pub fn take_arrivals(&mut self) -> bool {
        let mut arrived = false;
        for socket in [CLIENT, SERVER] {
            for (from, datagram) in arrivals(&self.sockets[socket], LARGEST + 1) {
                self.receive(socket, Route::to(from), &datagram);
                arrived = true;
            }
        }
        arrived
    }

    fn receive(&mut self, socket: usize, route: Route, datagram: &[u8]) {
        let packet = Packet::from_bytes(datagram);
        let passes = self.station.screen(route, datagram, packet.is_ok());
        let (true, Ok(packet)) = (passes, packet) else {
            return;
        };
        let (code, id) = (u8::from(packet.header.code), packet.header.message_id);
        let (kind, peer) = (packet.header.get_type(), route.peer);
        let confirmable = kind == MessageType::Confirmable;
        let mut answer = Packet::new();
        (answer.header.code, answer.header.message_id) = (MessageClass::Empty, id);
        let answer_type = match code {
            0 if confirmable => Some(MessageType::Reset),
            0 => {
                self.settle(peer, id, kind == MessageType::Reset);
                None
            }
            _ if is_request(code) && datagram.len() > LARGEST => {
                answer.header.code = MessageClass::Response(ResponseType::RequestEntityTooLarge);
                answer.set_token(packet.get_token().to_vec());
                Some(if confirmable {
                    MessageType::Acknowledgement
                } else {
                    kind
                })
            }
            _ if is_request(code) => {
                if socket == SERVER {
                    self.station.admit_request(route, datagram);
                }
                None
            }
            _ if self.is_awaited(peer, &packet) => {
                self.station.admit_response(route.peer, datagram);
                confirmable.then_some(MessageType::Acknowledgement)
            }
            _ => (confirmable || is_notification(&packet)).then_some(MessageType::Reset),
        };
        if let Some(answer_type) = answer_type {
            answer.header.set_type(answer_type);
            _ = self.send(socket, peer, &answer.to_bytes().unwrap_or_default());
        }
    }

    /// An empty message ends the repetitions, but not the clock.
    fn settle(&mut self, peer: Endpoint, id: u16, is_reset: bool) {
        self.exchanges.retain_mut(|exchange| {
            let is_meant = (exchange.peer, exchange.id) == (peer, id);
            exchange.is_acknowledged |= is_meant;
            !(is_meant && is_reset)
        });
    }

    /// Tells whether a request awaits this response, and ends its exchange unless more may follow.
    fn is_awaited(&mut self, peer: Endpoint, response: &Packet) -> bool {
        let Some(index) = self.position(peer, response.get_token()) else {
            return false;
        };
        (self.exchanges[index].buffer, self.exchanges[index].due) = (None, None);
        if !is_notification(response) || u8::from(response.header.code) >> 5 != 2 {
            self.exchanges.remove(index);
        }
        true
    }

    fn has_room(&self, confirmable: bool) -> bool {
        let buffers = self.exchanges.iter().flat_map(|it| &it.buffer);
        self.exchanges.len() < MOST_EXCHANGES
            && (!confirmable || buffers.count() < MOST_CONFIRMABLE)
    }
}

/// Who answers a request to this peer. For a group that can only be the board itself.
fn responder(peer: Endpoint) -> Endpoint {
    match peer.address.ip().is_multicast() {
        true => on_loopback(peer.port),
        false => peer,
    }
}

fn is_notification(response: &Packet) -> bool {
    response.get_option(CoapOption::Observe).is_some()
}

fn encode(message: Message<'_, '_>) -> Result<Vec<u8>, Unsent> {
    let mut packet = Packet::new();
    packet.header.set_type(TYPES[message.kind as usize]);
    (packet.header.code, packet.header.message_id) = (message.code.into(), message.id);
    packet.set_token(message.token.to_vec());
    for (number, value) in message.options {
        packet.add_option(number.into(), value.to_vec());
    }
    packet.payload = message.payload.to_vec();
    let datagram = packet.to_bytes_unlimited().ok();
    datagram
        .filter(|it| it.len() <= LARGEST)
        .ok_or(Unsent::TooLarge)
}

impl Coap for &mut World<'_> {
    fn with_station<R>(&mut self, f: impl FnOnce(&mut Station) -> R) -> R {
        f(&mut self.chip.network.coap.station)
    }

    fn start_coap(&mut self, as_server: bool) -> Opened {
        let (socket, port) = match as_server {
            true => (SERVER, self.loopback.coap_port),
            false => (CLIENT, 0),
        };
        if self.chip.network.coap.sockets[socket].is_none() {
            let opened = self.open_port(port)?;
            if as_server {
                self.log(format_args!("serving coap://[::1]:{}", opened.number));
            }
            self.chip.network.coap.sockets[socket] = Some(opened);
        }
        Ok(())
    }

    fn decode<R>(datagram: &mut [u8], f: impl FnOnce(Message<'_, '_>) -> R) -> Option<R> {
        let packet = Packet::from_bytes(datagram).ok()?;
        let mut options = packet
            .options()
            .flat_map(|(&number, values)| values.iter().map(move |value| (number, &**value)));
        Some(f(Message {
            kind: Kind::from_bits(datagram[0] >> 4),
            code: datagram[1],
            id: packet.header.message_id,
            token: packet.get_token(),
            options: &mut options,
            payload: &packet.payload,
        }))
    }

    fn encode(message: Message<'_, '_>, send: impl FnOnce(&[u8]) -> Sent) -> Sent {
        send(&encode(message)?)
    }

    fn fresh_id(&mut self) -> u16 {
        let id = &mut self.chip.network.coap.last_id;
        *id = id.wrapping_add(1);
        *id
    }

    fn fresh_token(&mut self) -> Token {
        self.random.u64(..).to_be_bytes()
    }

    fn request(&mut self, route: Route, datagram: &[u8]) -> Sent {
        let (id, token) = names(datagram).expect("it has been encoded");
        let confirmable = Kind::from_bits(datagram[0] >> 4) == Kind::Confirmable;
        if !self.chip.network.coap.has_room(confirmable) {
            return Err(Unsent::Congested);
        }
        self.transmit(route, datagram)?;
        let (pause, pauses_left) = match confirmable {
            true => (FIRST_PAUSE, REPETITIONS),
            false => (NON_CONFIRMABLE_WAIT, 0),
        };
        self.chip.network.coap.exchanges.push(Exchange {
            peer: responder(route.peer),
            id,
            token: token.to_vec(),
            buffer: confirmable.then(|| datagram.to_vec()),
            is_acknowledged: false,
            pauses_left,
            due: Some(self.now + pause),
        });
        Ok(())
    }

    fn transmit(&mut self, route: Route, datagram: &[u8]) -> Sent {
        let (ip, port) = (route.peer.address.ip(), route.peer.port);
        let is_in_group = self.chip.network.is_in(ip);
        let layer = &mut self.chip.network.coap;
        let socket = match (Kind::from_bits(datagram[0] >> 4), datagram[1]) {
            (Kind::Acknowledgement, 0) => CLIENT,
            (_, code) if is_request(code) => CLIENT,
            _ => SERVER,
        };
        if !ip.is_multicast() {
            return layer.send(socket, route.peer, datagram);
        }
        // The board is the only node on its link.
        if let (Some(own), true) = (&layer.sockets[socket], is_in_group) {
            self.chip.woken |= layer.hear_group(own.number, port, datagram);
        }
        Ok(())
    }

    fn keep_waiting(&mut self, peer: Endpoint, token: &Token) {
        let layer = &mut self.chip.network.coap;
        if let Some(index) = layer.position(peer, token) {
            layer.exchanges[index].due = None;
        }
    }

    fn abandon(&mut self, peer: Endpoint, token: &Token) {
        let layer = &mut self.chip.network.coap;
        if let Some(index) = layer.position(peer, token) {
            layer.exchanges.remove(index);
        }
    }
}

impl Dtls for &mut World<'_> {
    fn protect(&mut self, _: &[u8], _: &[u8]) -> Opened {
        Err(Refusal::Missing)
    }
}
