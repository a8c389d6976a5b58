//! What GDB's commands (`pkg/ocaml_vm/gdb.py`) rely on.
//!
//! The image is in flash and the VM's registers are in the machine's, so GDB can neither plant a
//! breakpoint in OCaml code nor tell where it is. Instead it writes its wishes to [`State`], and
//! the VM calls one function, [`ocaml_vm_event`], with its position in memory.
//!
//! Looking at those wishes before each instruction takes time, so a firmware with names has the
//! interpreter twice. It starts in the one that does not look, whose [`gate!`](crate::gate) leads to the other.

use super::{Monitor, trace::Trace};
use crate::Runtime;
use crate::interpreter::Registers;
use core::mem::offset_of;
use ocaml_riot_image::layout::Preamble;

const BREAKPOINTS: usize = 12;

#[derive(Default)]
pub(super) struct State {
    /// 0 to run freely, 1 to stop at the breakpoints, 2 to stop at the next instruction.
    mode: u32,
    event: u32,
    /// Positions. The first instruction of all is no place to stop at, so 0 is none.
    breakpoints: [u32; BREAKPOINTS],
}

#[derive(Clone, Copy)]
pub(super) enum Event {
    Stopped = 1,
    Uncaught,
}

/// Where GDB has a hardware breakpoint.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn ocaml_vm_event(runtime: *mut Runtime) {
    core::hint::black_box(runtime);
}

impl Runtime {
    #[inline(always)]
    pub(super) fn tell_debugger(&mut self, event: Event) {
        self.monitor.debugger.event = event as u32;
        ocaml_vm_event(self);
    }

    #[cold]
    #[inline(never)]
    fn stop_if_wanted(&mut self, registers: Registers) {
        let position = self.position(self.address(registers.pc));
        let State {
            mode, breakpoints, ..
        } = &self.monitor.debugger;
        if *mode == 2 || position != 0 && breakpoints.contains(&position) {
            self.stand_at(registers);
            self.tell_debugger(Event::Stopped);
            self.move_on();
        }
    }
}

/// For [`interpret!`](crate::interpret) to call before each instruction.
#[inline(always)]
pub fn poll(runtime: &mut Runtime, registers: Registers) -> bool {
    // SAFETY: the pointer comes from a reference. The read is volatile because GDB sets the field.
    if unsafe { (&raw const runtime.monitor.debugger.mode).read_volatile() } != 0 {
        runtime.stop_if_wanted(registers);
    }
    true
}

/// Lists this place in the ELF file, with the register that holds the `opcode` about to run. GDB stops here
/// once and makes that `Halt`, which the interpreter notices. It takes no machine instruction.
#[doc(hidden)]
#[macro_export]
macro_rules! gate {
    ($opcode:ident) => {
        // SAFETY: the assembly adds nothing to the code. `R` has the linker keep the section.
        unsafe {
            core::arch::asm!(
                "2: .pushsection .ocaml_gates, \"R\"; .4byte 2b; .asciz \"{0}\"; .popsection",
                inout(reg) $opcode,
                options(nomem, nostack, preserves_flags),
            );
        }
    };
}

macro_rules! layout {
    ($($name:ident = $value:expr;)*) => {
        /// The names of the numbers in [`LAYOUT`].
        pub const LAYOUT_NAMES: &[&str] = &[$(stringify!($name)),*];
        /// Offsets and sizes on this target, which generated source leaves in the ELF file.
        pub const LAYOUT: &[usize] = &[$($value),*];
    };
}

const MONITOR: usize = offset_of!(Runtime, monitor);
const DEBUGGER: usize = MONITOR + offset_of!(Monitor, debugger);
const TRACE: usize = MONITOR + offset_of!(Monitor, trace);

layout! {
    pointer_bytes = size_of::<usize>();
    memory = offset_of!(Runtime, memory);
    room = offset_of!(Runtime, room);
    margin = offset_of!(Runtime, margin);
    least_margin = offset_of!(Runtime, least_margin);
    pacer = if cfg!(feature = "short-pauses") { offset_of!(Runtime, pacer) } else { 0 };
    image = offset_of!(Runtime, image);
    stack_base = offset_of!(Runtime, stack_base);
    heap_end = offset_of!(Runtime, heap_end);
    minor_collections = offset_of!(Runtime, statistics.minor_collections);
    full_collections = offset_of!(Runtime, statistics.full_collections);
    pc = MONITOR + offset_of!(Monitor, pc);
    frame = MONITOR + offset_of!(Monitor, frame);
    highest_frame = MONITOR + offset_of!(Monitor, highest_frame);
    peak_heap = MONITOR + offset_of!(Monitor, peak_heap);
    mode = DEBUGGER + offset_of!(State, mode);
    event = DEBUGGER + offset_of!(State, event);
    breakpoints = DEBUGGER + offset_of!(State, breakpoints);
    most_breakpoints = BREAKPOINTS;
    exception = TRACE + offset_of!(Trace, exception);
    is_final = TRACE + offset_of!(Trace, is_final);
    length = TRACE + offset_of!(Trace, length);
    entries = TRACE + offset_of!(Trace, entries);
    most_entries = super::trace::CAPACITY;
    entry = offset_of!(Preamble, entry);
    masks = offset_of!(Preamble, masks);
}
