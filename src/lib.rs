//! The VM and one OCaml program as a RIOT module.
//!
//! This crate compiles only inside a RIOT build, so it holds nothing but the board traits on
//! RIOT's drivers. The bindings check every argument first; the calls here rely on that.
//! Each feature stands for a family of externals that the program reaches.

#![no_std]
#![cfg(feature = "riot")]

#[cfg(feature = "console")]
mod console;
mod devices;
mod events;
#[cfg(feature = "files")]
mod files;
#[cfg(feature = "gba")]
mod gba;
mod glue;
#[cfg(feature = "monitor")]
mod monitor;
#[cfg(feature = "net")]
mod network;
mod shared;
#[cfg(all(riot_has = "shell", riot_has = "ztimer_usec"))]
mod shell;
mod system;
#[cfg(not(feature = "gba"))]
mod time;

use cty::c_int;
use ocaml_riot_builtins as _;
use shared::Flag;

pub use ocaml_riot_bindings::external;

/// The board that RIOT was built for. Its state is in statics, which are linked only if used.
pub(crate) struct Riot;

mod program {
    type Board = crate::Riot;
    include!(env!("OCAML_RIOT_PROGRAM"));
}

/// Runs the program and gives its exit status, or -1 if it is running already.
#[unsafe(no_mangle)]
pub extern "C" fn ocaml_vm_run() -> c_int {
    static RUNNING: Flag = Flag::new(false);
    if RUNNING.replace(true) {
        return -1;
    }
    glue::ocaml_vm_hold_clocks(true);
    #[cfg(feature = "monitor")]
    monitor::note_thread();
    // SAFETY: `RUNNING` keeps every other caller out.
    let status = unsafe { program::run(Riot) };
    #[cfg(all(feature = "monitor", riot_has = "shell", riot_has = "ztimer_usec"))]
    shell::program_ended();
    devices::release_all();
    #[cfg(feature = "files")]
    files::close_all();
    #[cfg(feature = "net")]
    network::release_all();
    glue::ocaml_vm_hold_clocks(false);
    RUNNING.set(false);
    status
}

/// The prebuilt `core` of a desktop target names this, though nothing unwinds.
#[cfg(not(target_os = "none"))]
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}
