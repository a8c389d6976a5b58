//! Standard input for the event loop.

use super::stdin;
use ocaml_riot_bindings::standard_input::StandardInput;

impl ocaml_riot_bindings::console::Console for crate::Riot {
    fn take_input(&mut self) -> Option<u8> {
        // SAFETY: it only reads the pipe's level.
        let available = unsafe { riot_sys::stdio_available() };
        if available > 0 {
            stdin::read_byte()
        } else {
            None
        }
    }

    fn with_input<R>(&mut self, f: impl FnOnce(&mut StandardInput) -> R) -> R {
        stdin::with_input(f)
    }
}
