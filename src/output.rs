//! Console output in the background. `pkg/ocaml_vm/output.c` has the thread, and calls these.

use crate::shared::Shared;
use ocaml_riot_bindings::backlog::{Backlog, Line};

const SIZE: usize = match usize::from_str_radix(env!("OCAML_RIOT_BACKLOG"), 10) {
    Ok(size) => size,
    Err(_) => panic!("OCAML_OUTPUT_BUFFER must be a number of bytes"),
};

static BACKLOG: Shared<Backlog<SIZE>> = Shared::new(Backlog::EMPTY);

unsafe extern "C" {
    /// Starts sending in the background, or finishes it.
    pub safe fn ocaml_vm_output_defer(defer: bool);
    safe fn ocaml_vm_output_lock(lock: bool);
    safe fn ocaml_vm_output_send(byte: u8);
    safe fn ocaml_vm_output_has_sender() -> bool;
    safe fn ocaml_vm_output_wake();
}

struct Console;

impl Line<SIZE> for Console {
    fn with_backlog<R>(&self, f: impl FnOnce(&mut Backlog<SIZE>) -> R) -> R {
        // SAFETY: the backlog's methods only compute.
        unsafe { BACKLOG.with(f) }
    }

    fn exclusively<R>(&self, f: impl FnOnce() -> R) -> R {
        ocaml_vm_output_lock(true);
        let result = f();
        ocaml_vm_output_lock(false);
        result
    }

    fn send(&self, byte: u8) {
        ocaml_vm_output_send(byte);
    }

    fn has_sender(&self) -> bool {
        ocaml_vm_output_has_sender()
    }

    fn wake_sender(&self) {
        ocaml_vm_output_wake();
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_stdio_write(bytes: *const u8, length: usize) -> isize {
    if length > 0 {
        // SAFETY: the caller of `stdio_write` passes so many bytes.
        Console.write(unsafe { core::slice::from_raw_parts(bytes, length) });
    }
    length as isize
}

#[unsafe(no_mangle)]
extern "C" fn ocaml_vm_output_drain() {
    Console.drain();
}

#[unsafe(no_mangle)]
extern "C" fn ocaml_vm_output_is_stalled() -> bool {
    Console.with_backlog(Backlog::is_stalled)
}
