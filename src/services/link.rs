//! The serial link. The console's interrupt gathers a frame, and the thread of `pkg/ocaml_vm/link.c`
//! answers it, so neither depends on the program.

use crate::{Riot, restart, shared::Shared};
use ocaml_riot_bindings::restart::reset::Reason;
use ocaml_riot_bindings::update::{LINK_PATIENCE_MS, Updates};
use ocaml_riot_update::link::Receiver;
use ocaml_riot_update::requests::{MOST_SENT, Next, Server};

/// How long a pushed program is held back after a reset that it may have caused.
const HEAD_START_MS: u32 = 500;

// `pkg/ocaml_vm/link.c` defines and documents these.
unsafe extern "C" {
    safe fn ocaml_vm_link_start();
    safe fn ocaml_vm_link_wake();
    safe fn ocaml_vm_link_stay_busy(ms: u32);
    safe fn ocaml_vm_link_await_quiet();
    fn ocaml_vm_link_send(bytes: *const u8, length: usize);
    safe fn ocaml_vm_link_restart();
}

static RECEIVER: Shared<Receiver> = Shared::new(Receiver::NEW);

/// With `gives_head_start`, a host can replace even a program that makes RIOT panic at once.
pub fn start(gives_head_start: bool) {
    ocaml_vm_link_start();
    if gives_head_start {
        ocaml_vm_link_stay_busy(HEAD_START_MS);
        ocaml_vm_link_await_quiet();
    }
}

/// Lets a transfer finish.
#[cfg(service = "power")]
pub fn await_quiet() {
    ocaml_vm_link_await_quiet();
}

/// Takes a byte from the console, and gives those that are for the program.
pub fn receive(byte: u8) -> impl Iterator<Item = u8> {
    // SAFETY: the receiver only computes.
    let (text, has_frame) = unsafe { RECEIVER.with(|it| (it.take(byte), it.has_frame())) };
    if has_frame {
        ocaml_vm_link_wake();
    }
    text
}

/// For the link's thread alone. There may be no request.
#[unsafe(no_mangle)]
unsafe extern "C" fn ocaml_vm_link_serve() {
    static mut SERVER: Server = Server::NEW;
    #[cfg(service = "watchdog")]
    super::watchdog::kick_if_running();
    let server = &raw mut SERVER;
    // SAFETY: the receiver only computes, and no other thread has the server.
    let (frame, server) = unsafe { (RECEIVER.with(Receiver::collect), &mut *server) };
    let Some(request) = frame.as_ref().and_then(|frame| frame.message()) else {
        return;
    };
    let mut answer = heapless::Vec::<u8, MOST_SENT>::new();
    let out = &mut |byte| _ = answer.push(byte);
    let next = Riot.with_updater(|updater, chip| server.serve(updater, chip, &request, out));
    ocaml_vm_link_stay_busy(LINK_PATIENCE_MS);
    // SAFETY: the answer has that length.
    unsafe { ocaml_vm_link_send(answer.as_ptr(), answer.len()) };
    if next == Next::Restart {
        restart::note(Reason::Push);
        ocaml_vm_link_restart();
    }
}
