//! The board: the emulator's standard streams and clock, by Arm's semihosting calls, which RISC-V
//! has adopted.

use core::ffi::CStr;

use ocaml_riot_vm::{Stream, System};

use crate::cpu;

const OPEN: usize = 0x01;
pub const WRITE_TEXT: usize = 0x04;
const WRITE: usize = 0x05;
const READ: usize = 0x06;
const CLOCK: usize = 0x10;
pub const EXIT: usize = 0x20;
const ELAPSED: usize = 0x30;

const APPLICATION_EXIT: usize = 0x20026;

/// The argument of [`EXIT`] after a fault. Its status is `testkit::qemu::FAULT`.
pub static FAULT_EXIT: [usize; 2] = [APPLICATION_EXIT, 70];
pub static FAULT_TEXT: [u8; 12] = *b"hard fault\n\0";

/// The handles of standard input, output and error.
pub struct Host([usize; 3]);

impl Host {
    pub fn open() -> Self {
        /// Opening this name to read, write or append (modes 0, 4 and 8) gives the three streams.
        const TERMINAL: &CStr = c":tt";
        let mut request = [TERMINAL.as_ptr() as usize, 0, TERMINAL.count_bytes()];
        Self(core::array::from_fn(|stream| {
            request[1] = 4 * stream;
            // SAFETY: the call only reads the name.
            unsafe { cpu::semihost(OPEN, request.as_mut_ptr()) }
        }))
    }
}

impl System for Host {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        let handle = match stream {
            Stream::Output => self.0[1],
            Stream::Error => self.0[2],
        };
        let mut request = [handle, bytes.as_ptr() as usize, bytes.len()];
        // SAFETY: the call only reads `bytes`. On a blocking stream it writes them all.
        unsafe { cpu::semihost(WRITE, request.as_mut_ptr()) };
    }

    fn read(&mut self, buffer: &mut [u8]) -> usize {
        let mut request = [self.0[0], buffer.as_mut_ptr() as usize, buffer.len()];
        // SAFETY: the call writes within `buffer`.
        let unfilled = unsafe { cpu::semihost(READ, request.as_mut_ptr()) };
        buffer.len().saturating_sub(unfilled)
    }

    fn uptime_us(&mut self) -> u64 {
        // SAFETY: the call has no argument.
        let centiseconds = unsafe { cpu::semihost(CLOCK, core::ptr::null_mut()) };
        centiseconds as u64 * 10_000
    }

    fn entropy(&mut self) -> u32 {
        let mut nanoseconds = [0; 2];
        // SAFETY: the call writes two words.
        unsafe { cpu::semihost(ELAPSED, nanoseconds.as_mut_ptr()) };
        nanoseconds[0] as u32
    }
}

#[cfg(untrimmed)]
impl core::fmt::Write for Host {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.write(Stream::Error, text.as_bytes());
        Ok(())
    }
}

pub fn exit(status: i32) -> ! {
    let mut request = [APPLICATION_EXIT, status as usize];
    loop {
        // SAFETY: the call only reads the request.
        unsafe { cpu::semihost(EXIT, request.as_mut_ptr()) };
    }
}
