//! What CoAP's client knows of its exchanges, where the message layer forgets too soon.
//!
//! The layer gives a request up when its repetitions would have ended, though the server has
//! promised a response. And it rejects a response that comes again since its acknowledgement was lost.

use super::Endpoint;
use super::coap::Token;
use super::station::Route;
use heapless::Vec;

/// How many requests and observations the message layer has room for.
pub const MOST_EXCHANGES: usize = 6;

/// Something that the message layer must be made to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Chore {
    KeepWaiting(Endpoint, Token),
    AcknowledgeAgain(Route, u16),
}

struct Entry {
    route: Route,
    id: u16,
    token: Token,
    has_chore: bool,
}

impl Entry {
    fn new(peer: Endpoint, id: u16, token: Token) -> Self {
        Self {
            route: Route::to(peer),
            id,
            token,
            has_chore: false,
        }
    }

    /// Like the message layer, it does not compare interfaces.
    fn is(&self, peer: Endpoint, id: u16) -> bool {
        let own = self.route.peer;
        (own.address.ip(), own.port, self.id) == (peer.address.ip(), peer.port, id)
    }
}

/// Keeps one entry for each token, and the newest `N`.
fn enter<const N: usize>(entries: &mut Vec<Entry, N>, entry: Entry) {
    entries.retain(|it| it.token != entry.token);
    if entries.is_full() {
        entries.remove(0);
    }
    _ = entries.push(entry);
}

#[derive(Default)]
pub(super) struct Ledger {
    /// With room for one that the message layer is about to refuse.
    requests: Vec<Entry, { MOST_EXCHANGES + 1 }>,
    /// Confirmable responses that have been acknowledged.
    receipts: Vec<Entry, 8>,
}

impl Ledger {
    pub const fn new() -> Self {
        Self {
            requests: Vec::new(),
            receipts: Vec::new(),
        }
    }

    pub fn open(&mut self, peer: Endpoint, id: u16, token: Token) {
        enter(&mut self.requests, Entry::new(peer, id, token));
    }

    pub fn close(&mut self, token: &Token) {
        self.requests.retain(|it| it.token != *token);
    }

    /// Takes note of an empty message, and tells whether it answers a request.
    pub fn answers(&mut self, peer: Endpoint, id: u16, is_acknowledgement: bool) -> bool {
        let request = self.requests.iter_mut().find(|it| it.is(peer, id));
        request
            .map(|it| it.has_chore |= is_acknowledgement)
            .is_some()
    }

    pub fn acknowledged(&mut self, peer: Endpoint, id: u16, token: Token) {
        enter(&mut self.receipts, Entry::new(peer, id, token));
    }

    /// Tells whether a confirmable response has come before, and then has it acknowledged again.
    pub fn is_repeated(&mut self, route: Route, id: u16, token: &[u8]) -> bool {
        let is_meant = |it: &&mut Entry| it.is(route.peer, id) && it.token == token;
        let receipt = self.receipts.iter_mut().find(is_meant);
        receipt
            .map(|it| (it.route, it.has_chore) = (route, true))
            .is_some()
    }

    pub fn has_chore(&self) -> bool {
        let mut entries = self.requests.iter().chain(&self.receipts);
        entries.any(|it| it.has_chore)
    }

    pub fn next_chore(&mut self) -> Option<Chore> {
        let is_due = |it: &mut Entry| core::mem::take(&mut it.has_chore);
        let wait =
            |it: &mut Entry| is_due(it).then_some(Chore::KeepWaiting(it.route.peer, it.token));
        let repeat =
            |it: &mut Entry| is_due(it).then_some(Chore::AcknowledgeAgain(it.route, it.id));
        (self.requests.iter_mut().find_map(wait))
            .or_else(|| self.receipts.iter_mut().find_map(repeat))
    }
}
