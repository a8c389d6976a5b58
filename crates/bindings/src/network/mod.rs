//! UDP, TCP and CoAP, over IPv6 and IPv4.
//!
//! The network stack's threads never wait for the program. They copy what arrives into an
//! [`Inbox`] of a fixed size, or count it as dropped.

pub mod coap;
pub mod dns;
mod inbox;
pub mod ip;
pub mod ipv6;
mod ledger;
pub mod net;
mod parse;
pub mod rpl;
pub mod station;
pub mod tcp;
pub mod udp;

pub use inbox::Inbox;
pub use ipv6::{Address, Endpoint};
pub use ledger::MOST_EXCHANGES;

use ocaml_riot_vm::Value;

/// Why nothing was sent. After `Sent`, OCaml's `outcome` has the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsent {
    TooLarge = 1,
    Unreachable,
    /// The stack has no room at the moment.
    Congested,
}

pub type Sent = Result<(), Unsent>;

fn outcome(sent: Sent) -> i32 {
    sent.err().map_or(0, |why| why as i32)
}

/// A count that stops at OCaml's `max_int`.
#[derive(Clone, Copy, Default)]
struct Tally(i32);

impl Tally {
    fn add_one(&mut self) {
        self.0 += i32::from(self.0 < Value::MAX_INT);
    }
}
