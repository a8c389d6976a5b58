//! What the application's C posts and asks, from an external or from threads of its own.
//!
//! Those threads are the host's. While any lives, virtual time passes no faster than the host's.

#![allow(unsafe_code, reason = "the user's C calls it")]

use std::mem;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use ocaml_riot_bindings::event::{self, Source};
use ocaml_riot_bindings::message::{Mailbox, Messages, Question, WOULD_DEADLOCK, view};

use crate::chip::Deadline;
use crate::world::{World, micros};

/// How often the board looks for news while threads live.
const PERIOD: Duration = Duration::from_millis(1);

#[derive(Default)]
struct State {
    mailbox: Mailbox,
    posts: Vec<(u8, i32)>,
    lost: u32,
    has_news: bool,
    threads: i32,
    vm_thread: Option<ThreadId>,
    last_look: Option<Instant>,
}

/// What the board shares with the C.
#[derive(Default)]
pub(crate) struct Link {
    state: Mutex<State>,
    /// Held by the one thread that is asking.
    asking: Mutex<()>,
    answered: Condvar,
}

/// The `ocaml_vm_host` of the command's `host.c`.
#[repr(C)]
pub(crate) struct Hooks {
    link: *const Link,
    post: extern "C" fn(&Link, u8, i32) -> bool,
    post_message: unsafe extern "C" fn(&Link, u32, *const u8, usize) -> bool,
    ask: unsafe extern "C" fn(&Link, u8, *const u8, usize, *mut u8, usize) -> i32,
    count_threads: extern "C" fn(&Link, i32),
}

impl Link {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn announce<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        let mut state = self.lock();
        state.has_news = true;
        change(&mut state)
    }

    /// They stay valid for ever, since a thread may outlive the run.
    pub fn hooks(self: &Arc<Self>) -> Hooks {
        Hooks {
            link: Arc::into_raw(self.clone()),
            post,
            post_message,
            ask,
            count_threads,
        }
    }

    /// For a reset.
    pub fn close(&self) {
        self.lock().mailbox.close();
        self.answered.notify_all();
    }
}

extern "C" fn post(link: &Link, channel: u8, value: i32) -> bool {
    link.announce(|state| {
        let fits = state.posts.len() < event::CAPACITY;
        state.posts.extend(fits.then_some((channel, value)));
        state.lost = state.lost.saturating_add(u32::from(!fits));
        fits
    })
}

unsafe extern "C" fn post_message(link: &Link, channel: u32, at: *const u8, length: usize) -> bool {
    link.announce(|state| {
        // SAFETY: C vouches for its bytes.
        let fits = state.mailbox.post(channel, unsafe { view(at, length) });
        state.lost = state.lost.saturating_add(u32::from(!fits));
        fits
    })
}

unsafe extern "C" fn ask(
    link: &Link,
    channel: u8,
    bytes: *const u8,
    length: usize,
    answer: *mut u8,
    room: usize,
) -> i32 {
    if link.lock().vm_thread == Some(thread::current().id()) {
        return WOULD_DEADLOCK;
    }
    let _turn = link.asking.lock();
    let question = Question {
        channel,
        bytes,
        length,
        answer,
        room,
    };
    // SAFETY: C vouches for its memory. This thread alone asks, and waits for the outcome.
    link.announce(|state| unsafe { state.mailbox.ask(question) });
    let mut state = link.lock();
    loop {
        if let Some(outcome) = state.mailbox.outcome() {
            return outcome;
        }
        state = (link.answered.wait(state)).unwrap_or_else(PoisonError::into_inner);
    }
}

extern "C" fn count_threads(link: &Link, change: i32) {
    link.announce(|state| state.threads += change);
}

impl World<'_> {
    /// Takes up what C has posted, and goes on doing so for as long as it has threads.
    pub(crate) fn attend_to_c(&mut self) {
        let mut state = self.foreign.link.lock();
        let (posts, has_threads) = (mem::take(&mut state.posts), state.threads > 0);
        self.chip.queue.lose(mem::take(&mut state.lost));
        self.chip.woken |= mem::take(&mut state.has_news);
        let is_due = has_threads && !self.chip.deadlines.contains_key("threads");
        if is_due {
            state.last_look = Some(Instant::now());
        }
        drop(state);
        for (channel, value) in posts {
            self.post(Source::channel(channel), value);
        }
        if is_due {
            let deadline = Deadline {
                at: self.now + micros(PERIOD),
                action: |world| {
                    let last_look = world.foreign.link.lock().last_look;
                    let passed = last_look.map_or(PERIOD, |look| look.elapsed());
                    world.streams.show_output();
                    thread::sleep(PERIOD.saturating_sub(passed));
                    world.attend_to_c();
                },
            };
            self.chip.deadlines.insert("threads", deadline);
        }
    }
}

impl Messages for &mut World<'_> {
    fn with_mailbox<R>(&mut self, f: impl FnOnce(&mut Mailbox) -> R) -> R {
        f(&mut self.foreign.link.lock().mailbox)
    }

    fn wake_asker(&mut self) {
        self.foreign.link.lock().vm_thread = Some(thread::current().id());
        self.foreign.link.answered.notify_all();
    }
}
