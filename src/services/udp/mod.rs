//! UDP. A datagram leaves the stack's memory as it arrives, so a socket that the program does not
//! read cannot fill that.

#[cfg_attr(riot_has = "lwip", path = "lwip.rs")]
#[cfg_attr(not(riot_has = "lwip"), path = "gnrc.rs")]
mod stack;

use ocaml_riot_bindings::network::udp::{SOCKETS, Socket};
use riot_wrappers::mutex::Mutex;

static INPUT: Mutex<[Socket; SOCKETS]> = Mutex::new([const { Socket::new() }; SOCKETS]);

/// Leaves no socket open.
pub fn release() {
    ocaml_riot_bindings::network::udp::release_all(&mut crate::Riot);
}
