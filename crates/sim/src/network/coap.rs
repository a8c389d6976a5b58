//! Stands in for gcoap: CoAP's message layer, with the limits that the module sets on RIOT.
//!
//! The client has a socket of its own, so that it can run beside a server on the same host.

use coap_lite::{CoapOption, MessageClass, MessageType, Packet, ResponseType};
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::network::coap::{Coap, Message, TOKEN_LENGTH, dtls::Dtls};
use ocaml_riot_bindings::network::station::{Kind, LARGEST, Route, Station, is_request};
use ocaml_riot_bindings::network::{Endpoint, Sent, Unsent};

use super::port::{Port, arrivals, on_loopback};
use crate::world::{Time, World};

const CLIENT: usize = 0;
const SERVER: usize = 1;

const MOST_EXCHANGES: usize = 6;
const MOST_CONFIRMABLE: usize = 3;
const FIRST_PAUSE: Time = 2_000_000;
const REPETITIONS: u32 = 4;

/// In the order of [`Kind`].
const TYPES: [MessageType; 4] = [
    MessageType::Confirmable,
    MessageType::NonConfirmable,
    MessageType::Acknowledgement,
    MessageType::Reset,
];

/// A request that awaits responses, or a confirmable notification.
struct Exchange {
    socket: usize,
    port: u16,
    id: u16,
    token: Vec<u8>,
    unacknowledged: Option<Repetition>,
}

struct Repetition {
    datagram: Vec<u8>,
    count: u32,
    due: Time,
}

#[derive(Default)]
pub(super) struct Layer {
    pub sockets: [Option<Port>; 2],
    station: Station,
    exchanges: Vec<Exchange>,
    last_id: u16,
}

impl Layer {
    fn send(&self, socket: usize, port: u16, datagram: &[u8]) -> Sent {
        let socket = self.sockets[socket].as_ref();
        socket.ok_or(Unsent::Unreachable)?.transmit(port, datagram)
    }

    pub fn next_repetition(&self) -> Option<Time> {
        let due = |exchange: &Exchange| Some(exchange.unacknowledged.as_ref()?.due);
        self.exchanges.iter().filter_map(due).min()
    }

    pub fn repeat(&mut self, now: Time) {
        let mut exchanges = std::mem::take(&mut self.exchanges);
        exchanges.retain_mut(|exchange| match &mut exchange.unacknowledged {
            Some(last) if last.due <= now && last.count == REPETITIONS => false,
            Some(next) if next.due <= now => {
                _ = self.send(exchange.socket, exchange.port, &next.datagram);
                next.count += 1;
                next.due = now + (FIRST_PAUSE << next.count);
                true
            }
            _ => true,
        });
        self.exchanges = exchanges;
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
        let (true, Ok(packet)) = (self.station.screen(datagram, packet.is_ok()), packet) else {
            return;
        };
        let (code, id) = (u8::from(packet.header.code), packet.header.message_id);
        let (kind, port) = (packet.header.get_type(), route.peer.port);
        let confirmable = kind == MessageType::Confirmable;
        let mut answer = Packet::new();
        (answer.header.code, answer.header.message_id) = (MessageClass::Empty, id);
        let answer_type = match code {
            0 if confirmable => Some(MessageType::Reset),
            0 => {
                self.settle(port, id, kind == MessageType::Reset);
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
            _ if self.is_awaited(port, &packet) => {
                self.station.admit_response(route.peer, datagram);
                confirmable.then_some(MessageType::Acknowledgement)
            }
            _ => (confirmable || is_notification(&packet)).then_some(MessageType::Reset),
        };
        if let Some(answer_type) = answer_type {
            answer.header.set_type(answer_type);
            _ = self.send(socket, port, &answer.to_bytes().unwrap_or_default());
        }
    }

    /// An empty message ends the repetitions. Only an acknowledged request has more to wait for.
    fn settle(&mut self, port: u16, id: u16, is_reset: bool) {
        self.exchanges.retain_mut(|exchange| {
            let is_meant = (exchange.port, exchange.id) == (port, id);
            exchange.unacknowledged.take_if(|_| is_meant);
            !is_meant || exchange.socket == CLIENT && !is_reset
        });
    }

    /// Tells whether a request awaits this response, and ends its exchange unless more may follow.
    fn is_awaited(&mut self, port: u16, response: &Packet) -> bool {
        let wanted = (CLIENT, port, response.get_token());
        let is_meant = |it: &Exchange| (it.socket, it.port, &*it.token) == wanted;
        let Some(index) = self.exchanges.iter().position(is_meant) else {
            return false;
        };
        self.exchanges[index].unacknowledged = None;
        if !is_notification(response) || u8::from(response.header.code) >> 5 != 2 {
            self.exchanges.remove(index);
        }
        true
    }

    fn has_room(&self, confirmable: bool) -> bool {
        let repeated = self.exchanges.iter().flat_map(|it| &it.unacknowledged);
        self.exchanges.len() < MOST_EXCHANGES
            && (!confirmable || repeated.count() < MOST_CONFIRMABLE)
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

    fn fresh_id(&mut self) -> u16 {
        let id = &mut self.chip.network.coap.last_id;
        *id = id.wrapping_add(1);
        *id
    }

    fn fresh_token(&mut self) -> [u8; TOKEN_LENGTH] {
        self.random.u64(..).to_be_bytes()
    }

    fn send_message(&mut self, route: Route, message: Message<'_, '_>) -> Sent {
        let (ip, port) = (route.peer.address.ip(), route.peer.port);
        if !ip.is_loopback() && !ip.is_multicast() {
            return Err(Unsent::Unreachable);
        }
        let is_in_group = self.chip.network.is_in(ip);
        let layer = &mut self.chip.network.coap;
        let socket = if is_request(message.code) {
            CLIENT
        } else {
            SERVER
        };
        let (id, token) = (message.id, message.token.to_vec());
        let confirmable = message.kind == Kind::Confirmable;
        let datagram = encode(message)?;
        if confirmable || socket == CLIENT {
            if !layer.has_room(confirmable) {
                return Err(Unsent::Congested);
            }
            let unacknowledged = confirmable.then(|| Repetition {
                datagram: datagram.clone(),
                count: 0,
                due: self.now + FIRST_PAUSE,
            });
            layer.exchanges.push(Exchange {
                socket,
                port,
                id,
                token,
                unacknowledged,
            });
        }
        if ip.is_loopback() {
            return layer.send(socket, port, &datagram);
        }
        // The board is the only node on its link.
        let own = |socket: usize| layer.sockets[socket].as_ref().map(|own| own.number);
        if let (Some(client), Some(server)) = (own(CLIENT), own(SERVER))
            && is_in_group
            && server == port
        {
            let route = Route {
                multicast: true,
                ..Route::to(on_loopback(client))
            };
            layer.receive(SERVER, route, &datagram);
        }
        Ok(())
    }

    fn abandon(&mut self, peer: Endpoint, token: &[u8; TOKEN_LENGTH]) {
        let exchanges = &mut self.chip.network.coap.exchanges;
        exchanges.retain(|it| (it.socket, it.port, &*it.token) != (CLIENT, peer.port, &token[..]));
    }
}

impl Dtls for &mut World<'_> {
    fn protect(&mut self, _: &[u8], _: &[u8]) -> Opened {
        Err(Refusal::Missing)
    }
}
