//! Where CoAP's message layer leaves what it has received, until the program takes it.
//!
//! Every datagram is first screened. A request or a response is then admitted, if the message
//! layer has no answer of its own. Whatever is unusable or finds no room is counted, once.

use super::{Address, Endpoint, Inbox, Tally};

/// The largest message, as RFC 7252 recommends. A board receives one byte more, to know of larger ones.
pub const LARGEST: usize = 1152;

/// How many requests can wait. The server's inbox has further room for acknowledgements.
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

    /// An empty message is known by its id alone.
    const UNKNOWN: Self = Self::to(Endpoint {
        address: Address::UNSPECIFIED,
        port: 0,
    });
}

/// Why a datagram was dropped, in the order of the fields of OCaml's `dropped`.
#[derive(Clone, Copy)]
pub enum Cause {
    Malformed,
    Oversized,
    Overflow,
}

pub(super) type Messages = Inbox<Route, { WAITING + 4 }, 2560>;

#[derive(Default)]
pub struct Station {
    pub(super) serving: bool,
    pub(super) for_server: Messages,
    pub(super) for_client: Messages,
    pub(super) dropped: [Tally; 3],
}

impl Station {
    pub const fn new() -> Self {
        Self {
            serving: false,
            for_server: Inbox::new(),
            for_client: Inbox::new(),
            dropped: [Tally(0); 3],
        }
    }

    pub fn count(&mut self, cause: Cause) {
        self.dropped[cause as usize].add_one();
    }

    /// Tells whether the message layer may act on a datagram, which it has `parsed` or failed to.
    pub fn screen(&mut self, datagram: &[u8], parsed: bool) -> bool {
        let &[first, code, _, _, ..] = datagram else {
            self.count(Cause::Malformed);
            return false;
        };
        let kind = Kind::from_bits(first >> 4);
        let is_sound = parsed
            && first >> 6 == 1
            && match (code >> 5, kind) {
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
                // Either side may have sent the message that this answers.
                _ = self.serving && self.for_server.push(Route::UNKNOWN, datagram);
                _ = kind == Kind::Reset && self.for_client.push(Route::UNKNOWN, datagram);
                true
            }
            // A node that serves nothing does not even answer a ping.
            _ => self.serving || code >= 32,
        }
    }

    /// Queues a request that is not oversized. If there is no room, its client will repeat it.
    pub fn admit_request(&mut self, route: Route, datagram: &[u8]) {
        if self.for_server.count() >= WAITING || !self.for_server.push(route, datagram) {
            self.count(Cause::Overflow);
        }
    }

    /// Queues the response to one of the node's requests, which may have been cut short.
    pub fn admit_response(&mut self, from: Endpoint, datagram: &[u8]) {
        if !self.for_client.push(Route::to(from), datagram) {
            self.count(Cause::Overflow);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GET: &[u8] = b"\x40\x01id";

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
        assert!(!unsound.iter().any(|it| station.screen(it, true)));
        assert!(!station.screen(GET, false) && station.screen(GET, true));
        assert_eq!(counts(&station), [9, 0, 0]);
    }

    #[test]
    fn only_a_server_hears_requests_and_pings() {
        for datagram in [GET, b"\x40\x00id"] {
            assert!(server().screen(datagram, true));
            assert!(!Station::new().screen(datagram, true));
        }
        assert!(Station::new().screen(b"\x60\x45id", true));
    }

    #[test]
    fn a_burst_is_counted_and_leaves_room_for_acknowledgements() {
        let mut station = server();
        (0..100).for_each(|_| station.admit_request(Route::UNKNOWN, GET));
        assert!(station.screen(b"\x60\x00id", true));
        assert_eq!(station.for_server.count(), WAITING + 1);
        assert_eq!(counts(&station), [0, 0, 100 - WAITING as i32]);
    }
}
