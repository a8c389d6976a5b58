//! The event queue, and waking the VM's thread. Interrupts run nothing but this.

use crate::shared::Shared;
use ocaml_riot_bindings::event::{Queue, Source};

static QUEUE: Shared<Queue> = Shared::new(Queue::new());

/// A mutex as a flag: whoever has news unlocks it, and the VM's thread sleeps by locking it.
// SAFETY: an unlocked mutex is all zeros.
static mut NEWS: riot_sys::mutex_t = unsafe { core::mem::zeroed() };

/// Changes the queue, and wakes the VM's thread to look.
fn announce<R>(change: impl FnOnce(&mut Queue) -> R) -> R {
    // SAFETY: the queue's methods only compute, and RIOT lets anyone unlock a mutex.
    unsafe {
        let result = QUEUE.with(change);
        riot_sys::mutex_unlock(&raw mut NEWS);
        result
    }
}

pub fn post(source: Source, value: i32) -> bool {
    announce(|queue| queue.post(source, value))
}

#[unsafe(no_mangle)]
pub extern "C" fn ocaml_vm_post(channel: u8, value: i32) -> bool {
    post(Source::channel(channel), value)
}

/// Bytes have come for one of the input buffers, and `dropped` of them found no room.
pub fn input_arrived(dropped: u32) {
    announce(|queue| queue.lose(dropped));
}

/// Has the event loop take a turn, in which it polls for what is new.
pub fn wake() {
    input_arrived(0);
}

/// [`wake`], for a worker of `worker.c`.
#[unsafe(no_mangle)]
pub extern "C" fn ocaml_vm_wake() {
    wake();
}

#[cfg(service = "event")]
impl ocaml_riot_bindings::event::Events for crate::Riot {
    fn with_queue<R>(&mut self, f: impl FnOnce(&mut Queue) -> R) -> R {
        // SAFETY: the bindings call nothing but the queue's methods.
        unsafe { QUEUE.with(f) }
    }

    /// Nothing can post meanwhile.
    #[cfg(feature = "gba")]
    fn wait(&mut self, timeout_ms: Option<u32>) {
        use ocaml_riot_bindings::time::timer::Timer;
        self.sleep_ms(timeout_ms.unwrap_or(u32::MAX));
    }

    #[cfg(not(feature = "gba"))]
    fn wait(&mut self, timeout_ms: Option<u32>) {
        // SAFETY: this is a thread, and the only one that locks this mutex.
        unsafe {
            match timeout_ms {
                None => riot_sys::inline::mutex_lock((&raw mut NEWS).cast()),
                Some(ms) => {
                    _ = riot_sys::ztimer_mutex_lock_timeout(
                        riot_sys::ZTIMER_MSEC,
                        &raw mut NEWS,
                        ms,
                    )
                }
            }
        }
    }
}
