//! Console output that waits in a buffer, so that writing it does not hold up the program.
//!
//! A sender of low priority passes it on whenever the CPU is free. Bytes leave one at a time and
//! oldest first, so any writer can take the sender's place: one that finds the buffer full, and one
//! that may never return, such as the handler of a fault.

use heapless::Deque;

/// The most bytes that are stored in one go, with interrupts off.
const PIECE: usize = 32;

pub struct Backlog<const SIZE: usize> {
    bytes: Deque<u8, SIZE>,
    /// A byte has left since [`Self::is_stalled`] last looked.
    has_moved: bool,
}

impl<const SIZE: usize> Backlog<SIZE> {
    pub const EMPTY: Self = Self {
        bytes: Deque::new(),
        has_moved: false,
    };

    /// Whether nothing has left since the last call. A program that never sleeps leaves the sender no time.
    pub fn is_stalled(&mut self) -> bool {
        !core::mem::take(&mut self.has_moved)
    }

    fn take(&mut self) -> Option<u8> {
        self.has_moved = true;
        self.bytes.pop_front()
    }

    /// Stores the first of `bytes` that fit, and tells how many.
    fn store(&mut self, bytes: &[u8]) -> usize {
        let piece = bytes.iter().take(PIECE);
        piece
            .take_while(|&&byte| self.bytes.push_back(byte).is_ok())
            .count()
    }
}

/// A serial line with its backlog, which all threads and interrupts share.
pub trait Line<const SIZE: usize> {
    /// Lends the backlog, while nothing else runs.
    fn with_backlog<R>(&self, f: impl FnOnce(&mut Backlog<SIZE>) -> R) -> R;

    /// Runs `f` while no other thread sends.
    fn exclusively<R>(&self, f: impl FnOnce() -> R) -> R;

    /// Returns when the byte is out.
    fn send(&self, byte: u8);

    /// Whether the sender is sure to run after the caller.
    fn has_sender(&self) -> bool;

    /// Has the sender call [`Self::drain`].
    fn wake_sender(&self);

    /// Tells whether there was a byte.
    fn send_oldest(&self) -> bool {
        self.exclusively(|| {
            self.with_backlog(Backlog::take)
                .map(|byte| self.send(byte))
                .is_some()
        })
    }

    /// Returns when all that has been written is out.
    fn drain(&self) {
        while self.send_oldest() {}
    }

    fn write(&self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let stored = self.with_backlog(|backlog| backlog.store(bytes));
            if stored == 0 {
                self.send_oldest();
            }
            bytes = bytes.get(stored..).unwrap_or_default();
        }
        if self.has_sender() {
            self.wake_sender();
        } else {
            self.drain();
        }
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;
    use std::sync::Mutex;
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    use std::{thread, vec::Vec};

    struct Wire {
        backlog: Mutex<Backlog<40>>,
        turn: Mutex<()>,
        sent: Mutex<Vec<u8>>,
        has_sender: AtomicBool,
        is_woken: AtomicBool,
    }

    impl Wire {
        fn new() -> Self {
            Self {
                backlog: Mutex::new(Backlog::EMPTY),
                turn: Mutex::default(),
                sent: Mutex::default(),
                has_sender: true.into(),
                is_woken: false.into(),
            }
        }

        fn sent(&self) -> Vec<u8> {
            self.sent.lock().unwrap().clone()
        }
    }

    impl Line<40> for Wire {
        fn with_backlog<R>(&self, f: impl FnOnce(&mut Backlog<40>) -> R) -> R {
            f(&mut self.backlog.lock().unwrap())
        }

        fn exclusively<R>(&self, f: impl FnOnce() -> R) -> R {
            let _turn = self.turn.lock().unwrap();
            f()
        }

        fn send(&self, byte: u8) {
            self.sent.lock().unwrap().push(byte);
        }

        fn has_sender(&self) -> bool {
            self.has_sender.load(SeqCst)
        }

        fn wake_sender(&self) {
            self.is_woken.store(true, SeqCst);
        }
    }

    #[test]
    fn a_writer_waits_only_for_what_does_not_fit() {
        let (wire, text) = (Wire::new(), Vec::from_iter(0..100));
        wire.write(&text[..40]);
        assert!(wire.sent().is_empty() && wire.is_woken.load(SeqCst));
        wire.write(&text[40..]);
        assert_eq!(wire.sent(), text[..60]);
        wire.drain();
        assert_eq!(wire.sent(), text);
    }

    #[test]
    fn a_last_word_follows_the_backlog_at_once() {
        let wire = Wire::new();
        wire.write(b"log, ");
        wire.has_sender.store(false, SeqCst);
        wire.write(b"fault");
        assert_eq!(wire.sent(), b"log, fault");
    }

    #[test]
    fn a_stall_is_a_whole_period_without_a_byte() {
        let wire = Wire::new();
        wire.write(b"ab");
        wire.send_oldest();
        assert!(!wire.with_backlog(Backlog::is_stalled));
        assert!(wire.with_backlog(Backlog::is_stalled));
    }

    #[test]
    fn two_writers_and_the_sender_lose_and_reorder_nothing() {
        let wire = &Wire::new();
        let text = |writer: u8| Vec::from_iter((0..20_000).map(|n| (n % 127) as u8 * 2 + writer));
        thread::scope(|scope| {
            let writers = [0, 1].map(|writer| {
                scope.spawn(move || text(writer).chunks(53).for_each(|piece| wire.write(piece)))
            });
            while !writers.iter().all(|writer| writer.is_finished()) {
                wire.drain();
                thread::yield_now();
            }
        });
        wire.drain();
        for writer in [0, 1] {
            assert!(
                wire.sent()
                    .into_iter()
                    .filter(|byte| byte % 2 == writer)
                    .eq(text(writer))
            );
        }
    }
}
