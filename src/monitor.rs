//! The memory report for the shell's command, which runs on another thread than the program.
//!
//! Only the program's own thread may collect. So the command leaves a request, and waits for it.

use crate::program::OCAML_VM;
use crate::shared::without_interrupts;
use crate::{events, glue, system};
use ocaml_riot_vm::monitor::Report;

static mut REPORT: Option<Report> = None;

#[unsafe(no_mangle)]
extern "C" fn ocaml_vm_request_report() {
    // SAFETY: no thread runs without interrupts, and `REPORT` is touched only while no request waits.
    without_interrupts(|| unsafe {
        if OCAML_VM.unanswered().is_none() {
            REPORT = None;
            OCAML_VM.request(&raw mut REPORT);
        }
    });
    events::ocaml_vm_input_arrived(0);
}

/// Tells whether it has printed anything.
#[unsafe(no_mangle)]
extern "C" fn ocaml_vm_print_report(unanswered_too: bool) -> bool {
    // SAFETY: no thread runs without interrupts, and with no request waiting the program leaves `REPORT` alone.
    let (report, is_answered) = without_interrupts(|| unsafe {
        match OCAML_VM.unanswered() {
            Some(counters) => (Some(counters), false),
            None => ((&raw mut REPORT).replace(None), true),
        }
    });
    let out = &mut system::print;
    match report {
        None => out(b"The OCaml program is not running.\n"),
        Some(report) if is_answered => report.write(c_stack(), out),
        Some(report) if unanswered_too => {
            report.write(c_stack(), out);
            out(b"The program is asleep or busy and has not collected, so the heap may hold garbage.\n");
        }
        Some(_) => return false,
    }
    true
}

pub fn c_stack() -> Option<[u32; 2]> {
    let mut sizes = [0; 2];
    glue::ocaml_vm_c_stack(&mut sizes).then_some(sizes)
}
