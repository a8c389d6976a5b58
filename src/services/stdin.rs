//! Standard input.
//!
//! Every stdio backend writes to one pipe, and ignores the bytes that it refuses. RIOT has no hook
//! for either, so the linker sends the pipe's two writing functions here. They pass everything on,
//! but for the frames of the serial link.

use crate::shared::Shared;
use cty::c_int;
use ocaml_riot_bindings::standard_input::{StandardInput, report_lost};
use riot_sys::{isrpipe_t, size_t, stdin_isrpipe};

static INPUT: Shared<StandardInput> = Shared::new(StandardInput::new());

pub fn with_input<R>(f: impl FnOnce(&mut StandardInput) -> R) -> R {
    // SAFETY: every caller only computes.
    unsafe { INPUT.with(f) }
}

unsafe extern "C" {
    fn __real_isrpipe_write(pipe: *mut isrpipe_t, bytes: *const u8, length: size_t) -> c_int;
    fn __real_isrpipe_write_one(pipe: *mut isrpipe_t, byte: u8) -> c_int;
}

fn note_write(pipe: *mut isrpipe_t, dropped: u32) {
    if pipe != &raw mut stdin_isrpipe {
        return;
    }
    if dropped > 0 {
        // SAFETY: the pipe is a static, whose size never changes.
        let size = unsafe { (*pipe).tsrb.size };
        with_input(|input| input.lose(dropped, size));
    }
    #[cfg(service = "event")]
    crate::events::input_arrived(dropped);
}

#[cfg(service = "link")]
fn sift(byte: u8) {
    let pipe = &raw mut stdin_isrpipe;
    for byte in super::link::receive(byte) {
        // SAFETY: RIOT has set the pipe up.
        let status = unsafe { __real_isrpipe_write_one(pipe, byte) };
        note_write(pipe, (status < 0).into());
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_isrpipe_write(
    pipe: *mut isrpipe_t,
    bytes: *const u8,
    length: size_t,
) -> c_int {
    #[cfg(service = "link")]
    if pipe == &raw mut stdin_isrpipe {
        // SAFETY: the caller passes so many bytes.
        (0..length as usize).for_each(|index| sift(unsafe { *bytes.add(index) }));
        return length as c_int;
    }
    // SAFETY: the caller meant these arguments for this function.
    let stored = unsafe { __real_isrpipe_write(pipe, bytes, length) };
    note_write(pipe, (length as c_int - stored) as u32);
    stored
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_isrpipe_write_one(pipe: *mut isrpipe_t, byte: u8) -> c_int {
    #[cfg(service = "link")]
    if pipe == &raw mut stdin_isrpipe {
        sift(byte);
        return 0;
    }
    // SAFETY: the caller meant these arguments for this function.
    let status = unsafe { __real_isrpipe_write_one(pipe, byte) };
    note_write(pipe, (status < 0).into());
    status
}

/// Waits for a byte. There is none only if stdio has no input.
pub fn read_byte() -> Option<u8> {
    let mut byte = 0u8;
    // SAFETY: there is room for the one byte.
    let count = unsafe { riot_sys::stdio_read((&raw mut byte).cast(), 1) };
    (count == 1).then_some(byte)
}

/// The same for the Stdlib.
pub fn read_decoded() -> Option<u8> {
    loop {
        report_lost(with_input(StandardInput::advance), crate::system::print);
        let byte = read_byte()?;
        if let Some(byte) = with_input(|input| input.decode(byte)) {
            return Some(byte);
        }
    }
}

/// The next run starts in text mode.
pub fn release() {
    with_input(|input| input.is_binary = false);
}
