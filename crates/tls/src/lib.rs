//! A TLS 1.3 client that never waits: `embedded-tls` for the protocol, `rustls-webpki` for
//! certificates, and RustCrypto's algorithms.
//!
//! A connection is a future that reads and writes four small [pipes](pipe). Polling it runs until a
//! pipe is empty or full, so a primitive can drive the handshake and return in between.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod algorithms;
mod certificates;
mod connection;
mod guard;
mod identity;
mod pipe;

use alloc::{boxed::Box, rc::Rc, string::String, vec::Vec};
use core::pin::Pin;
use core::task::{Context, Poll, Waker};

use ocaml_riot_bindings::tls::{self, Side, Status};

use connection::{Plan, Shared};

/// Whether the allocator can give a block of this size. It is asked before anything is begun that
/// would panic if it were refused.
fn has_room(bytes: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let found = probe.try_reserve_exact(bytes).is_ok();
    // Otherwise the optimiser would remove an allocation that nothing uses.
    core::hint::black_box(&probe);
    found
}

pub struct Session {
    shared: Rc<Shared>,
    stage: Stage,
}

enum Stage {
    Planned(Box<Plan>),
    Running(Pin<Box<dyn Future<Output = Status>>>),
    Over(Status),
}

impl Session {
    fn trust_with(&mut self, authorities: &[u8], choice: algorithms::Choice) -> bool {
        self.plan(authorities.len()).is_some_and(|plan| {
            plan.authorities = certificates::read_authorities(authorities, choice);
            plan.authorities.is_some()
        })
    }

    /// Reading PEM takes up to twice its `length`.
    fn plan(&mut self, length: usize) -> Option<&mut Plan> {
        match &mut self.stage {
            Stage::Planned(plan) if has_room(2 * length + 1024) => Some(plan),
            _ => None,
        }
    }
}

impl tls::Session for Session {
    fn new(host: &[u8], now: Option<u64>, random: fn(&mut [u8])) -> Option<Self> {
        has_room(2 * size_of::<Shared>() + host.len()).then_some(())?;
        let host = String::from(str::from_utf8(host).unwrap_or_default());
        Some(Self {
            shared: Rc::default(),
            stage: Stage::Planned(Box::new(Plan::new(host, now, random))),
        })
    }

    fn trust(&mut self, authorities: &[u8]) -> bool {
        self.trust_with(authorities, algorithms::EVERY)
    }

    fn trust_p256(&mut self, authorities: &[u8]) -> bool {
        self.trust_with(authorities, algorithms::ONLY_P256)
    }

    fn identify(&mut self, certificate: &[u8], key: &[u8]) -> bool {
        self.plan(certificate.len() + key.len())
            .is_some_and(|plan| {
                plan.identity = identity::Identity::read(certificate, key);
                plan.identity.is_some()
            })
    }

    fn share_key(&mut self, identity: &[u8], key: &[u8]) -> bool {
        let fits = (1..=128).contains(&identity.len()) && (16..=64).contains(&key.len());
        let plan = self.plan(0).filter(|_| fits);
        plan.map(|plan| plan.shared_key = Some((identity.into(), key.into())))
            .is_some()
    }

    fn put(&mut self, side: Side, bytes: &[u8]) -> usize {
        match side {
            Side::Network => self.shared.from_network.put(bytes),
            Side::Program => self.shared.from_program.put(bytes),
        }
    }

    fn take(&mut self, side: Side, room: &mut [u8]) -> usize {
        match side {
            Side::Network => self.shared.to_network.take(room),
            Side::Program => self.shared.to_program.take(room),
        }
    }

    fn advance(&mut self) -> Status {
        let stage = core::mem::replace(&mut self.stage, Stage::Over(Status::NoMemory));
        self.stage = match stage {
            Stage::Planned(plan) => (connection::start(plan, self.shared.clone()))
                .map_or(Stage::Over(Status::NoMemory), Stage::Running),
            later => later,
        };
        if let Stage::Running(future) = &mut self.stage
            && let Poll::Ready(status) = future
                .as_mut()
                .poll(&mut Context::from_waker(Waker::noop()))
        {
            self.stage = Stage::Over(status);
        }
        match self.stage {
            Stage::Over(status) => status,
            _ if self.shared.is_open.get() => Status::Open,
            _ => Status::Greeting,
        }
    }

    fn finish(&mut self) {
        self.shared.is_finished.set(true);
    }
}
