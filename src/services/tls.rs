//! The sessions of TLS, on C's heap and the chip's random numbers.

use crate::Riot;
use core::alloc::{GlobalAlloc, Layout};
use cty::c_void;
use ocaml_riot_bindings::tls::{Sessions, Tls};
use ocaml_riot_tls::Session;

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
}

struct Malloc;

/// What `malloc` promises of a block's address.
const ALIGNMENT: usize = if cfg!(target_os = "none") { 8 } else { 16 };

// SAFETY: `malloc` gives a block of the size, or none, and no larger alignment than its own is granted.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match layout.align() {
            ..=ALIGNMENT => malloc(layout.size()).cast(),
            _ => core::ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: it came from `malloc`.
        unsafe { free(block.cast()) }
    }
}

#[global_allocator]
static HEAP: Malloc = Malloc;

static mut SESSIONS: Sessions<Session> = [const { None }; _];

impl Tls for Riot {
    type Session = Session;

    fn sessions(&mut self) -> &mut Sessions<Session> {
        let sessions = &raw mut SESSIONS;
        // SAFETY: only the VM's thread comes here, and a primitive keeps no reference.
        unsafe { &mut *sessions }
    }

    fn fill_secret(bytes: &mut [u8]) {
        // SAFETY: the pointer and the length are those of a slice.
        unsafe { riot_sys::hwrng_read(bytes.as_mut_ptr().cast(), bytes.len() as _) }
    }
}

pub fn release() {
    Riot.sessions().fill_with(|| None);
}
