//! `ocaml_vm_post_bytes` and `ocaml_vm_ask`. A program without this service gets those of `worker.c`.

use crate::events;
use crate::shared::Shared;
use ocaml_riot_bindings::message::{Mailbox, Messages, Question, WOULD_DEADLOCK, view};
use riot_sys::inline::{mutex_lock, thread_getpid};
use riot_sys::{kernel_pid_t, mutex_t, mutex_unlock};

static MAILBOX: Shared<Mailbox> = Shared::new(Mailbox::new());
static VM_THREAD: Shared<kernel_pid_t> = Shared::new(0);

/// Held by the one thread that is asking.
// SAFETY: an unlocked mutex is all zeros.
static mut ASKING: mutex_t = unsafe { core::mem::zeroed() };
/// A mutex as a flag: the VM's thread unlocks it, and the asking one sleeps by locking it.
// SAFETY: likewise.
static mut ANSWERED: mutex_t = unsafe { core::mem::zeroed() };

impl Messages for crate::Riot {
    fn with_mailbox<R>(&mut self, f: impl FnOnce(&mut Mailbox) -> R) -> R {
        // SAFETY: the bindings and this file only compute with it.
        unsafe { MAILBOX.with(f) }
    }

    fn wake_asker(&mut self) {
        // SAFETY: this is a thread, and RIOT lets anyone unlock a mutex.
        unsafe {
            VM_THREAD.set(thread_getpid());
            mutex_unlock(&raw mut ANSWERED);
        }
    }
}

/// # Safety
/// There are `length` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn ocaml_vm_post_message(channel: u32, bytes: *const u8, length: usize) -> bool {
    // SAFETY: the caller's promise.
    let bytes = unsafe { view(bytes, length) };
    let queued = crate::Riot.with_mailbox(|mailbox| mailbox.post(channel, bytes));
    events::input_arrived(u32::from(!queued));
    queued
}

/// # Safety
/// There are `length` bytes, and `room` at `answer`.
#[unsafe(no_mangle)]
unsafe extern "C" fn ocaml_vm_ask(
    channel: u8,
    bytes: *const u8,
    length: usize,
    answer: *mut u8,
    room: usize,
) -> i32 {
    // SAFETY: only a thread locks the mutexes. It alone asks meanwhile, and waits for the outcome.
    unsafe {
        if riot_sys::irq_is_in() || thread_getpid() == VM_THREAD.get() {
            return WOULD_DEADLOCK;
        }
        let question = Question {
            channel,
            bytes,
            length,
            answer,
            room,
        };
        mutex_lock((&raw mut ASKING).cast());
        crate::Riot.with_mailbox(|mailbox| mailbox.ask(question));
        events::wake();
        let outcome = loop {
            match crate::Riot.with_mailbox(Mailbox::outcome) {
                Some(outcome) => break outcome,
                None => mutex_lock((&raw mut ANSWERED).cast()),
            }
        };
        mutex_unlock(&raw mut ASKING);
        outcome
    }
}

/// Leaves no thread waiting for an answer.
pub fn release() {
    crate::Riot.with_mailbox(Mailbox::close);
    crate::Riot.wake_asker();
}
