//! The VM and one OCaml program as a RIOT module.
//!
//! This crate compiles only inside a RIOT build, so it holds nothing but the board traits on
//! RIOT's drivers. The bindings check every argument first; the calls here rely on that.

#![no_std]
#![cfg(feature = "riot")]

mod events;
#[cfg(feature = "gba")]
mod gba;
mod glue;
#[cfg(riot_has = "backlog")]
mod output;
mod restart;
mod retained;
mod shared;
#[cfg(all(riot_has = "shell", riot_has = "ztimer_usec"))]
mod shell;
mod system;

use cty::c_int;
#[cfg(service = "crash")]
use ocaml_riot_bindings::restart::crash::Crashes;
use ocaml_riot_builtins as _;
// It has the panic handler, which a firmware needs even if no service names the crate.
use riot_wrappers as _;
use shared::Flag;

pub use ocaml_riot_bindings::external;

/// The board that RIOT was built for. Its state is in statics, which are linked only if used.
pub(crate) struct Riot;

/// Whether the collector's pauses are timed. That keeps the microsecond clock running, so it is
/// done only where a report can be asked for.
const TIMES_PAUSES: bool = cfg!(all(
    feature = "monitor",
    any(service = "memory", riot_has = "shell")
));

/// The files of `src/services` whose services the program reaches, as listed by `build.rs`. A file
/// may have a `pub fn release()`, which `release_all` calls when the program has ended.
mod services {
    include!(concat!(env!("OUT_DIR"), "/services.rs"));
}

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
    glue::ocaml_vm_hold_clocks(true, TIMES_PAUSES);
    #[cfg(feature = "monitor")]
    services::monitor::note_thread();
    #[cfg(riot_has = "backlog")]
    output::ocaml_vm_output_defer(true);
    #[cfg(service = "reset")]
    services::reset::reason();
    #[cfg(service = "crash")]
    Riot.report().begin();
    #[cfg(not(service = "update"))]
    // SAFETY: `RUNNING` keeps every other caller out.
    let status = unsafe { program::run(Riot) };
    #[cfg(service = "update")]
    // SAFETY: likewise.
    let status = unsafe { services::update::run() };
    #[cfg(service = "crash")]
    Riot.report().end(status);
    #[cfg(all(feature = "monitor", riot_has = "shell", riot_has = "ztimer_usec"))]
    shell::program_ended();
    services::release_all();
    #[cfg(service = "update")]
    services::update::reboot_if_on_trial(status);
    #[cfg(service = "devices")]
    services::devices::forget_claims();
    glue::ocaml_vm_hold_clocks(false, TIMES_PAUSES);
    #[cfg(riot_has = "backlog")]
    output::ocaml_vm_output_defer(false);
    RUNNING.set(false);
    status
}

/// The prebuilt `core` of a desktop target names this, though nothing unwinds.
#[cfg(not(target_os = "none"))]
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}
