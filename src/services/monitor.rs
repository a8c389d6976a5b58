//! RIOT's side of the memory report: the thread's stack, and a stopwatch.

use crate::shared::Shared;

/// The addresses at which the stack of the VM's thread starts and ends.
static STACK: Shared<[usize; 2]> = Shared::new([0; 2]);

/// The calling thread is about to run the program.
pub fn note_thread() {
    if cfg!(riot_has = "painted_stacks") {
        // SAFETY: a thread is running, and these only read its control block.
        let (start, thread) = unsafe {
            let thread = riot_sys::inline::thread_get_active();
            (riot_sys::inline::thread_get_stackstart(thread), thread)
        };
        // Only DEVELHELP records the size, but a thread's control block lies above its stack.
        STACK.set([start.expose_provenance(), thread.addr()]);
    }
}

/// The most bytes that the VM's thread has used of its stack, and the stack's size.
pub fn c_stack() -> Option<[u32; 2]> {
    cfg!(riot_has = "painted_stacks").then(|| {
        let [start, end] = STACK.get();
        let (size, start) = (end - start, core::ptr::with_exposed_provenance(start));
        // SAFETY: it reads no more than `size` bytes, which are the stack that `note_thread` found.
        let free = unsafe { riot_sys::measure_stack_free_internal(start, size as _) };
        [size - free as usize, size].map(|bytes| bytes as u32)
    })
}

#[cfg(riot_has = "ztimer_usec")]
pub extern "C" fn microseconds() -> u32 {
    // SAFETY: RIOT sets the clock up before `main`, and `ocaml_vm_run` keeps it counting.
    unsafe { riot_sys::inline::ztimer_now(riot_sys::ZTIMER_USEC.cast()) }
}
