//! Standard input for the event loop.
//!
//! Every stdio backend writes to one pipe, and ignores the bytes that it refuses. RIOT has no hook
//! for either, so the linker sends the pipe's two writing functions here. They pass everything on.

use crate::{events, system};
use cty::c_int;
use riot_sys::{isrpipe_t, size_t, stdin_isrpipe};

unsafe extern "C" {
    fn __real_isrpipe_write(pipe: *mut isrpipe_t, bytes: *const u8, length: size_t) -> c_int;
    fn __real_isrpipe_write_one(pipe: *mut isrpipe_t, byte: u8) -> c_int;
}

fn note_write(pipe: *mut isrpipe_t, dropped: u32) {
    if pipe == &raw mut stdin_isrpipe {
        events::input_arrived(dropped);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_isrpipe_write(
    pipe: *mut isrpipe_t,
    bytes: *const u8,
    length: size_t,
) -> c_int {
    // SAFETY: the caller meant these arguments for this function.
    let stored = unsafe { __real_isrpipe_write(pipe, bytes, length) };
    note_write(pipe, (length as c_int - stored) as u32);
    stored
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_isrpipe_write_one(pipe: *mut isrpipe_t, byte: u8) -> c_int {
    // SAFETY: the caller meant these arguments for this function.
    let status = unsafe { __real_isrpipe_write_one(pipe, byte) };
    note_write(pipe, (status < 0).into());
    status
}

impl ocaml_riot_bindings::console::Console for crate::Riot {
    fn take_input(&mut self) -> Option<u8> {
        // SAFETY: it only reads the pipe's level.
        let available = unsafe { riot_sys::stdio_available() };
        if available > 0 {
            system::read_byte()
        } else {
            None
        }
    }
}
