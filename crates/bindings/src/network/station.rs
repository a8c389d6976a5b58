//! Where CoAP's message layer leaves what it has received, until the program takes it.
//!
//! Every datagram is first screened. A request or a response is then admitted, if the message
//! layer has no answer of its own. Whatever is unusable or finds no room is counted, once.

use super::coap::TOKEN_LENGTH;
use super::ledger::Ledger;
use super::{Address, Endpoint, Inbox, Tally};

/// The largest message, as RFC 7252 recommends. A board receives one byte more, to know of larger ones.
pub const LARGEST: usize = 1152;

/// How many requests can wait, beside the one in hand. The inbox has further room for acknowledgements.
pub const WAITING: usize = 8;

/// A message's type, in the order of the wire and of OCaml's `kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Confirmable,
    NonConfirmable,
    Acknowledgement,
    Reset,
}

impl Kind {
    pub fn from_bits(bits: u8) -> Self {
        use Kind::*;
        [Confirmable, NonConfirmable, Acknowledgement, Reset][usize::from(bits & 3)]
    }
}

/// Codes from 1 to 31 are methods.
pub fn is_request(code: u8) -> bool {
    (1..32).contains(&code)
}

/// The two ends of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    pub peer: Endpoint,
    /// The node's own address, or unspecified if the stack is to choose.
    pub local: Address,
    /// The message was sent to a group.
    pub multicast: bool,
}

impl Route {
    pub const fn to(peer: Endpoint) -> Self {
        Self {
            peer,
            local: Address::UNSPECIFIED,
            multicast: false,
        }
    }
}

/// Why a datagram was dropped, in the order of the fields of OCaml's `dropped`.
#[derive(Clone, Copy)]
pub enum Cause {
    Malformed,
    Oversized,
    Overflow,
}

pub(super) type Messages = Inbox<Route, { 2 * WAITING }, 2560>;

/// The id and the token of a message, if it is long enough.
pub fn names(datagram: &[u8]) -> Option<(u16, &[u8])> {
    let &[first, _, high, low, ref rest @ ..] = datagram else {
        return None;
    };
    let token = rest.get(..usize::from(first & 15))?;
    (token.len() <= TOKEN_LENGTH).then_some((u16::from_be_bytes([high, low]), token))
}

#[derive(Default)]
pub struct Station {
    pub(super) serving: bool,
    /// The program is busy with the first message of `for_server`.
    pub(super) in_hand: bool,
    pub(super) for_server: Messages,
    pub(super) for_client: Messages,
    pub(super) ledger: Ledger,
    pub(super) dropped: [Tally; 3],
}

impl Station {
    pub const fn new() -> Self {
        Self {
            serving: false,
            in_hand: false,
            for_server: Inbox::new(),
            for_client: Inbox::new(),
            ledger: Ledger::new(),
            dropped: [Tally(0); 3],
        }
    }

    pub fn count(&mut self, cause: Cause) {
        self.dropped[cause as usize].add_one();
    }

    /// Whether [`do_chores`](super::coap::do_chores) is due, as it may be after [`Self::screen`].
    pub fn has_chore(&self) -> bool {
        self.ledger.has_chore()
    }

    /// Tells whether the message layer may act on a datagram, which it has `parsed` or failed to.
    pub fn screen(&mut self, route: Route, datagram: &[u8], parsed: bool) -> bool {
        let (&[first, code, ..], Some((id, token))) = (datagram, names(datagram)) else {
            self.count(Cause::Malformed);
            return false;
        };
        let kind = Kind::from_bits(first >> 4);
        let is_sound = parsed
            && first >> 6 == 1
            && match (code >> 5, kind) {
                // A group gets only requests that need no acknowledgement (RFC 7252, section 8.1).
                _ if route.multicast => is_request(code) && kind == Kind::NonConfirmable,
                _ if code == 0 => kind != Kind::NonConfirmable && datagram.len() == 4,
                (0, Kind::Confirmable | Kind::NonConfirmable) => true,
                (2 | 4 | 5, _) => kind != Kind::Reset,
                _ => false,
            };
        if datagram.len() > LARGEST {
            self.count(Cause::Oversized);
        } else if !is_sound {
            self.count(Cause::Malformed);
        }
        match kind {
            _ if !is_sound => false,
            Kind::Acknowledgement | Kind::Reset if code == 0 => {
                self.admit_empty(route, datagram, id, kind);
                true
            }
            // The members of a group would all answer it with 4.13 at once.
            _ if route.multicast && datagram.len() > LARGEST => false,
            // A node that serves nothing does not even answer a ping.
            _ if code < 32 => self.serving,
            Kind::Confirmable if self.ledger.is_repeated(route, id, token) => false,
            // The message layer would acknowledge it, and so it would never come again.
            _ if !self.for_client.has_room(datagram) => {
                if datagram.len() <= LARGEST {
                    self.count(Cause::Overflow);
                }
                false
            }
            _ => true,
        }
    }

    /// It answers a request of the client, or else perhaps a notification of the server.
    fn admit_empty(&mut self, route: Route, datagram: &[u8], id: u16, kind: Kind) {
        let is_reset = kind == Kind::Reset;
        let is_kept = match self.ledger.answers(route.peer, id, !is_reset) {
            true => !is_reset || self.for_client.push(route, datagram),
            false => !self.serving || self.for_server.push(route, datagram),
        };
        if !is_kept {
            self.count(Cause::Overflow);
        }
    }

    /// Queues a request that is not oversized. If there is no room, its client will repeat it.
    /// One answer does for all the copies that come before it is sent.
    pub fn admit_request(&mut self, route: Route, datagram: &[u8]) {
        let is_full = self.for_server.count() >= WAITING + usize::from(self.in_hand);
        if self.serving
            && !self.for_server.holds(route, datagram)
            && (is_full || !self.for_server.push(route, datagram))
        {
            self.count(Cause::Overflow);
        }
    }

    /// Queues the response to one of the node's requests, which may have been cut short.
    pub fn admit_response(&mut self, from: Endpoint, datagram: &[u8]) {
        if !self.for_client.push(Route::to(from), datagram) {
            self.count(Cause::Overflow);
        } else if let Some((id, token)) = names(datagram)
            && let Ok(token) = token.try_into()
            && Kind::from_bits(datagram[0] >> 4) == Kind::Confirmable
        {
            self.ledger.acknowledged(from, id, token);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GET: &[u8] = b"\x40\x01id";
    const PEER: Route = Route::to(Endpoint {
        address: Address::UNSPECIFIED,
        port: 1,
    });

    fn server() -> Station {
        Station {
            serving: true,
            ..Station::new()
        }
    }

    fn counts(station: &Station) -> [i32; 3] {
        station.dropped.map(|tally| tally.0)
    }

    #[test]
    fn what_the_parser_lets_through_is_still_checked() {
        let unsound: [&[u8]; 8] = [
            b"",
            b"\x40\x01i",
            b"\x80\x01id", // version 2
            b"\x60\x01id", // a request in an acknowledgement
            b"\x70\x45id", // a response in a reset
            b"\x50\x00id", // empty, and neither a ping nor an answer
            b"\x41\x00idt",
            b"\x40\xe1id", // a reserved class
        ];
        let mut station = server();
        assert!(!unsound.iter().any(|it| station.screen(PEER, it, true)));
        assert!(!station.screen(PEER, GET, false) && station.screen(PEER, GET, true));
        assert_eq!(counts(&station), [9, 0, 0]);
    }

    #[test]
    fn only_a_server_hears_requests_and_pings() {
        for datagram in [GET, b"\x40\x00id"] {
            assert!(server().screen(PEER, datagram, true));
            assert!(!Station::new().screen(PEER, datagram, true));
        }
        assert!(Station::new().screen(PEER, b"\x60\x45id", true));
    }

    #[test]
    fn a_burst_is_counted_and_leaves_room_for_acknowledgements() {
        let mut station = server();
        (0..100).for_each(|id| station.admit_request(PEER, &[0x40, 1, 0, id]));
        assert!(station.screen(PEER, b"\x60\x00id", true));
        assert_eq!(station.for_server.count(), WAITING + 1);
        assert_eq!(counts(&station), [0, 0, 100 - WAITING as i32]);
    }

    #[test]
    fn a_group_draws_no_answer_from_the_message_layer() {
        let group = Route {
            multicast: true,
            ..PEER
        };
        let mut oversized = [0xff; LARGEST + 1];
        oversized[..4].copy_from_slice(b"\x50\x01id");
        let mut station = server();
        for datagram in [GET, b"\x40\x00id", b"\x40\x45id", &oversized] {
            assert!(!station.screen(group, datagram, true));
        }
        assert!(station.screen(group, b"\x50\x01id", true));
        assert_eq!(counts(&station), [3, 1, 0]);
    }

    #[test]
    fn what_finds_an_inbox_full_is_counted_and_not_acknowledged() {
        let (mut station, response) = (server(), b"\x40\x45id");
        for _ in 0..2 * WAITING {
            station.admit_response(PEER.peer, response);
            station.screen(PEER, b"\x70\x00id", true);
        }
        assert_eq!(counts(&station), [0, 0, 0]);
        assert!(!station.screen(PEER, response, true));
        station.screen(PEER, b"\x70\x00id", true);
        assert_eq!(counts(&station), [0, 0, 2]);
    }
}
