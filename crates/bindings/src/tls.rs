//! The sessions of `Riot.Tls`. The crate `ocaml-riot-tls` implements [`Session`].
//!
//! A session touches no socket and never waits. The library carries bytes in and out at both of
//! its sides, and calls [`Session::advance`] in between.

use ocaml_riot_vm::{Result, Service, Value, Vm};

use crate::slice;
use crate::wall::{self, Wall};

/// OCaml's `Tls.status`. All but the first two are final.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Greeting,
    Open,
    /// One side has closed the session in good order.
    Ended,
    Untrusted,
    WrongName,
    Expired,
    Unsupported,
    /// The server has sent an alert.
    Rejected,
    Malformed,
    NoMemory,
}

/// OCaml's `Tls.side`.
#[derive(Clone, Copy)]
pub enum Side {
    Network,
    Program,
}

pub trait Session: Sized {
    /// `now` is Unix time in seconds, if that is known. `random` must be fit for keys.
    /// Until it is given an authority or a key, a session accepts no server.
    fn new(host: &[u8], now: Option<u64>, random: fn(&mut [u8])) -> Option<Self>;

    /// These four come before the first [`Self::advance`], and tell whether their input is valid.
    fn trust(&mut self, authorities: &[u8]) -> bool;
    fn trust_p256(&mut self, authorities: &[u8]) -> bool;
    fn identify(&mut self, certificate: &[u8], key: &[u8]) -> bool;
    fn share_key(&mut self, identity: &[u8], key: &[u8]) -> bool;

    /// These two move as many bytes as they can, and give the count.
    fn put(&mut self, side: Side, bytes: &[u8]) -> usize;
    fn take(&mut self, side: Side, room: &mut [u8]) -> usize;

    /// Does all that it can without more input, or more room for output.
    fn advance(&mut self) -> Status;

    /// Makes the session end, after the bytes that the program has put.
    fn finish(&mut self);
}

pub type Sessions<S> = [Option<S>; 3];

pub trait Tls: Wall {
    type Session: Session;

    fn sessions(&mut self) -> &mut Sessions<Self::Session>;
    fn fill_secret(bytes: &mut [u8]);
}

fn session<B: Tls>(vm: &mut Vm<B>, number: i32) -> Option<&mut B::Session> {
    vm.board.sessions().get_mut(number as usize)?.as_mut()
}

fn side(number: i32) -> Side {
    match number {
        0 => Side::Network,
        _ => Side::Program,
    }
}

/// The number of a new session, or -1 if there is no room.
fn create<B: Tls>(vm: &mut Vm<B>, host: Value) -> i32 {
    let now = wall::known_ms(&mut vm.board).map(|ms| ms as u64 / 1000);
    let memory = vm.memory();
    let mut slots = (0..).zip(vm.board.sessions());
    let Some((number, slot)) = slots.find(|(_, slot)| slot.is_none()) else {
        return -1;
    };
    *slot = Session::new(memory.bytes(host), now, B::fill_secret);
    if slot.is_some() { number } else { -1 }
}

fn free<B: Tls>(vm: &mut Vm<B>, number: i32) {
    if let Some(slot) = vm.board.sessions().get_mut(number as usize) {
        *slot = None;
    }
}

/// Applies `f` to a session, or with the number -1 to a scratch one, to see whether it is valid.
fn configure<B: Tls>(vm: &mut Vm<B>, number: i32, f: impl FnOnce(&mut B::Session) -> bool) -> bool {
    match number {
        -1 => Session::new(b"", None, B::fill_secret).is_some_and(|mut it| f(&mut it)),
        _ => session(vm, number).is_some_and(f),
    }
}

fn trust<B: Tls>(vm: &mut Vm<B>, number: i32, authorities: Value) -> bool {
    let memory = vm.memory();
    configure(vm, number, |it| it.trust(memory.bytes(authorities)))
}

fn trust_p256<B: Tls>(vm: &mut Vm<B>, number: i32, authorities: Value) -> bool {
    let memory = vm.memory();
    configure(vm, number, |it| it.trust_p256(memory.bytes(authorities)))
}

fn identify<B: Tls>(vm: &mut Vm<B>, number: i32, certificate: Value, key: Value) -> bool {
    let memory = vm.memory();
    let (certificate, key) = (memory.bytes(certificate), memory.bytes(key));
    configure(vm, number, |it| it.identify(certificate, key))
}

fn share_key<B: Tls>(vm: &mut Vm<B>, number: i32, identity: Value, key: Value) -> bool {
    let memory = vm.memory();
    let (identity, key) = (memory.bytes(identity), memory.bytes(key));
    configure(vm, number, |it| it.share_key(identity, key))
}

fn put<B: Tls>(
    vm: &mut Vm<B>,
    number: i32,
    to: i32,
    bytes: Value,
    at: i32,
    len: i32,
) -> Result<i32> {
    let memory = vm.memory();
    let bytes = slice::source(vm, &memory, bytes, at, len)?;
    Ok(session(vm, number).map_or(0, |it| it.put(side(to), bytes)) as i32)
}

fn take<B: Tls>(
    vm: &mut Vm<B>,
    number: i32,
    from: i32,
    bytes: Value,
    at: i32,
    len: i32,
) -> Result<i32> {
    let memory = vm.memory();
    // SAFETY: this is the only view.
    let room = unsafe { slice::destination(vm, &memory, bytes, at, len)? };
    Ok(session(vm, number).map_or(0, |it| it.take(side(from), room)) as i32)
}

fn advance<B: Tls>(vm: &mut Vm<B>, number: i32) -> i32 {
    session(vm, number).map_or(Status::Ended, Session::advance) as i32
}

fn finish<B: Tls>(vm: &mut Vm<B>, number: i32) {
    session(vm, number).into_iter().for_each(Session::finish);
}

/// The build asks for a true random number generator, with a reason of its own.
pub const SERVICE: Service = Service::named("tls").needs(&[&wall::SERVICE]);
/// The build gives a program that checks certificates much more C stack.
const CHAINS: Service = Service::named("tls_chains").needs(&[&SERVICE]);

ocaml_riot_vm::primitives! {
    for Tls, needs SERVICE;
    create(Read) -> Int, World = "riot_tls_create";
    free(Int) -> Unit, World = "riot_tls_free";
    trust(Int, Read) -> Bool, World = "riot_tls_trust", needs CHAINS;
    trust_p256(Int, Read) -> Bool, World = "riot_tls_trust_p256", needs CHAINS;
    identify(Int, Read, Read) -> Bool, World = "riot_tls_identify";
    share_key(Int, Read, Read) -> Bool, World = "riot_tls_share_key";
    put(Int, Int, Read, Int, Int) -> Int, World = "riot_tls_put";
    take(Int, Int, Write, Int, Int) -> Int, World = "riot_tls_take";
    advance(Int) -> Int, World = "riot_tls_advance";
    finish(Int) -> Unit, World = "riot_tls_finish";
}
