//! Addresses. In OCaml one is a string: its 16 bytes, and then its interface in two.

use core::fmt::{self, Write};
use core::net::{Ipv4Addr, Ipv6Addr};
use ocaml_riot_vm::{Result, Runtime, Value};

pub use ocaml_riot_vm::System;

/// Only a link-local or multicast address has an interface, so equal addresses compare equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    ip: Ipv6Addr,
    interface: u16,
}

impl Address {
    pub const UNSPECIFIED: Self = Self::new(Ipv6Addr::UNSPECIFIED, 0);

    /// The interface 0 stands for none.
    pub const fn new(ip: Ipv6Addr, interface: u16) -> Self {
        let is_scoped = ip.is_unicast_link_local() || ip.is_multicast();
        let interface = if is_scoped { interface } else { 0 };
        Self { ip, interface }
    }

    pub fn ip(self) -> Ipv6Addr {
        self.ip
    }

    pub fn interface(self) -> u16 {
        self.interface
    }

    /// The IPv4 address that it stands for, if any.
    pub fn v4(self) -> Option<Ipv4Addr> {
        self.ip.to_ipv4_mapped()
    }

    /// Whether it is a multicast address, or IPv4's broadcast.
    pub fn is_for_many(self) -> bool {
        self.ip.is_multicast()
            || self
                .v4()
                .is_some_and(|ip| ip.is_multicast() || ip.is_broadcast())
    }

    pub(super) fn read(runtime: &mut Runtime, address: Value) -> Result<Self> {
        match <[u8; 18]>::try_from(runtime.bytes(address)) {
            Ok([ip @ .., high, low]) => Ok(Self::new(ip.into(), u16::from_be_bytes([high, low]))),
            Err(_) => Err(runtime.invalid_argument("Riot: not an IPv6 address")),
        }
    }

    pub(super) fn to_value(self, runtime: &mut Runtime) -> Result<Value> {
        let mut bytes = [0; 18];
        bytes[..16].copy_from_slice(&self.ip.octets());
        bytes[16..].copy_from_slice(&self.interface.to_be_bytes());
        runtime.string(&bytes)
    }

    /// No address is the empty string.
    pub(super) fn or_empty(address: Option<Self>, runtime: &mut Runtime) -> Result<Value> {
        match address {
            Some(address) => address.to_value(runtime),
            None => runtime.string(b""),
        }
    }
}

impl From<Ipv4Addr> for Address {
    fn from(ip: Ipv4Addr) -> Self {
        Self::new(ip.to_ipv6_mapped(), 0)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.interface {
            0 => write!(out, "{}", self.ip),
            interface => write!(out, "{}%{interface}", self.ip),
        }
    }
}

/// OCaml's `Ipv6.endpoint`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub address: Address,
    pub port: u16,
}

impl Endpoint {
    pub(super) fn read(runtime: &mut Runtime, record: Value) -> Result<Self> {
        let address = runtime.field(record, 0);
        let address = Address::read(runtime, address)?;
        let port = runtime.field(record, 1).as_int();
        let port = self::port(runtime, port)?;
        Ok(Self { address, port })
    }

    pub(super) fn to_value(self, runtime: &mut Runtime) -> Result<Value> {
        let address = self.address.to_value(runtime)?;
        runtime.block(0, [address, Value::int(self.port.into())])
    }
}

pub(super) fn port(runtime: &mut Runtime, number: i32) -> Result<u16> {
    u16::try_from(number).map_err(|_| runtime.invalid_argument("Riot: ports are 0 to 65535"))
}

fn parse(runtime: &mut Runtime, text: Value) -> Result<Value> {
    Address::or_empty(super::parse::scoped(runtime.bytes(text)), runtime)
}

pub(super) fn text(runtime: &mut Runtime, address: impl fmt::Display) -> Result<Value> {
    // Eight groups of four digits, their colons, and an interface.
    let mut text = heapless::String::<45>::new();
    _ = write!(text, "{address}");
    runtime.string(text.as_bytes())
}

fn print(runtime: &mut Runtime, address: Value) -> Result<Value> {
    let address = Address::read(runtime, address)?;
    text(runtime, address)
}

ocaml_riot_vm::primitives! {
    for System;
    parse(Read) -> String, World = "riot_ipv6_parse";
    print(Read) -> String, World = "riot_ipv6_print";
}
