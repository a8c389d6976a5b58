//! The application's C externals, from a shared library that was built for the host.

#![allow(unsafe_code, reason = "it runs the user's C")]

use std::path::Path;
use std::sync::Arc;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use ocaml_riot_bindings::foreign::{self, Function, Trampoline};
use ocaml_riot_vm::shim::{Signature, Thunk};
use ocaml_riot_vm::{Arguments, Entry, Result, Vm};

use crate::threads::{Hooks, Link};
use crate::world::World;

/// One of the application's externals that the program reaches.
pub struct External {
    /// What to look for in the library, unless it is known not to be there.
    pub symbol: Option<String>,
    pub arity: usize,
    /// If it is a shim, whose symbol is then its thunk's.
    pub signature: Option<Signature>,
    /// The message of the `Failure` that a call raises, if the library lacks it.
    pub unbuilt: String,
}

#[derive(Clone)]
enum Callee {
    Stub(Trampoline, Function, usize),
    Shim(Signature, Thunk),
    Unbuilt(String),
}

/// The externals of an image that come after the simulator's own.
#[derive(Default)]
pub struct Foreign {
    /// For each of them, its place in `callees` if the program reaches it.
    rows: Vec<Option<usize>>,
    callees: Vec<Callee>,
    pub(crate) link: Arc<Link>,
}

/// An entry is a bare function, so each place needs one of its own.
fn entry<const HIGH: usize, const LOW: usize>(
    vm: &mut Vm<&mut World<'_>>,
    operands: Arguments,
) -> Result<u32> {
    call(vm, operands, 16 * HIGH + LOW)
}

#[inline(never)]
fn call(vm: &mut Vm<&mut World<'_>>, operands: Arguments, place: usize) -> Result<u32> {
    let result = match vm.board.foreign.callees[place].clone() {
        // SAFETY: both come from one library, and the user vouches for the function as for any external.
        Callee::Stub(trampoline, function, arity) => unsafe {
            foreign::call(vm, operands, arity, trampoline, function)
        },
        // SAFETY: the row and the thunk were made from this signature, and the user vouches for the C.
        Callee::Shim(signature, thunk) => unsafe {
            signature.call(vm, operands, thunk, vec![0; signature.cells()].as_mut_ptr())
        },
        Callee::Unbuilt(message) => Err(vm.failure(&message)),
    };
    vm.board.attend_to_c();
    result
}

macro_rules! sixteen {
    ($each:ident $(, $high:literal)?) => {
        sixteen!(@ $each [$($high)?] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (@ $each:ident [] $($n:literal)*) => { [$(sixteen!($each, $n)),*] };
    (@ $each:ident [$high:literal] $($n:literal)*) => { [$($each::<$high, $n> as Entry<_>),*] };
}

impl Foreign {
    /// Finds the externals in `library`, which holds `externals.c` and `host.c` too. `None` stands for
    /// one that the program does not reach.
    pub fn load(
        library: &Path,
        externals: impl IntoIterator<Item = Option<External>>,
    ) -> std::result::Result<Self, String> {
        let mut foreign = Self::default();
        let describe = |error: libloading::Error| error.to_string();
        // SAFETY: the library is the user's program, and these are the types that its headers declare.
        unsafe {
            let library = Library::open(Some(library), RTLD_NOW | RTLD_LOCAL).map_err(describe)?;
            let trampoline = *library.get(b"ocaml_vm_call_external").map_err(describe)?;
            let hooks: *mut Hooks = *library.get(b"ocaml_vm_host").map_err(describe)?;
            hooks.write(foreign.link.hooks());
            // The host's C library is searched too, but has no stub for OCaml.
            let host = Library::this();
            let find = |it: &External| {
                let symbol = it.symbol.as_ref()?.as_bytes();
                if let Some(signature) = it.signature {
                    return Some(Callee::Shim(signature, *library.get(symbol).ok()?));
                }
                let function: Function = *library.get(symbol).ok()?;
                let hosts = host.get::<Function>(symbol);
                let is_hosts = hosts.is_ok_and(|hosts| std::ptr::fn_addr_eq(*hosts, function));
                (!is_hosts).then_some(Callee::Stub(trampoline, function, it.arity))
            };
            for external in externals {
                let place = external.as_ref().map(|_| foreign.callees.len());
                foreign.rows.push(place);
                let callee = external.map(|it| find(&it).unwrap_or(Callee::Unbuilt(it.unbuilt)));
                foreign.callees.extend(callee);
            }
            // Its threads may outlive the run.
            std::mem::forget(library);
        }
        match foreign.callees.len() {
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
