//! The application's C externals, from a shared library that was built for the host.

#![allow(unsafe_code, reason = "it runs the user's C")]

use std::path::Path;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use ocaml_riot_bindings::foreign::{self, Function, Trampoline};
use ocaml_riot_vm::{Arguments, Entry, Result, Vm};

use crate::world::World;

/// The externals of an image that come after the simulator's own.
#[derive(Default)]
pub struct Foreign {
    /// For each of them, its place in `functions` if the program reaches it.
    rows: Vec<Option<usize>>,
    functions: Vec<(Trampoline, Function, usize)>,
    _library: Option<Library>,
}

/// An entry is a bare function, so each place needs one of its own.
fn entry<const HIGH: usize, const LOW: usize>(
    vm: &mut Vm<&mut World<'_>>,
    operands: Arguments,
) -> Result<u32> {
    let (trampoline, function, arity) = vm.board.foreign.functions[16 * HIGH + LOW];
    // SAFETY: both come from one library, and the user vouches for the function as for any external.
    unsafe { foreign::call(vm, operands, arity, trampoline, function) }
}

macro_rules! sixteen {
    ($each:ident $(, $high:literal)?) => {
        sixteen!(@ $each [$($high)?] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (@ $each:ident [] $($n:literal)*) => { [$(sixteen!($each, $n)),*] };
    (@ $each:ident [$high:literal] $($n:literal)*) => { [$($each::<$high, $n> as Entry<_>),*] };
}

impl Foreign {
    /// Finds the externals in `library`, which holds `externals.c` too. Each comes with its arity,
    /// or is `None` if the program does not reach it. An error says what is missing.
    pub fn load<'a>(
        library: &Path,
        externals: impl IntoIterator<Item = Option<(&'a str, usize)>>,
    ) -> std::result::Result<Self, String> {
        let mut foreign = Self::default();
        // SAFETY: the library is the user's program, and these are the types that its header declares.
        unsafe {
            let library = Library::open(Some(library), RTLD_NOW | RTLD_LOCAL)
                .map_err(|error| error.to_string())?;
            let trampoline = *library
                .get(b"ocaml_vm_call_external")
                .map_err(|error| error.to_string())?;
            for external in externals {
                foreign.rows.push(external.map(|_| foreign.functions.len()));
                if let Some((name, arity)) = external {
                    let function = library
                        .get(name.as_bytes())
                        .map_err(|_| format!("no C file defines {name}"))?;
                    foreign.functions.push((trampoline, *function, arity));
                }
            }
            foreign._library = Some(library);
        }
        match foreign.functions.len() {
            ..=256 => Ok(foreign),
            count => Err(format!(
                "the program has {count}, and the simulator takes 256"
            )),
        }
    }

    pub(crate) fn entries<'w, 'a>(&self) -> Vec<Entry<&'w mut World<'a>>> {
        let entries: [[Entry<_>; 16]; 16] = sixteen!(entry);
        self.rows
            .iter()
            .map(|row| entries.as_flattened()[row.unwrap_or(0)])
            .collect()
    }

    /// For an image whose `count` foreign externals are all out of the program's reach.
    pub fn unreached(count: usize) -> Self {
        Self {
            rows: vec![None; count],
            ..Self::default()
        }
    }
}
