//! A short queue of bytes between a connection's future and whoever polls it.

use core::cell::RefCell;
use core::future::poll_fn;
use core::task::Poll;

pub const CAPACITY: usize = 512;

#[derive(Default)]
pub struct Pipe(RefCell<heapless::Vec<u8, CAPACITY>>);

impl Pipe {
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn put(&self, bytes: &[u8]) -> usize {
        let mut held = self.0.borrow_mut();
        let count = bytes.len().min(CAPACITY - held.len());
        _ = held.extend_from_slice(&bytes[..count]);
        count
    }

    pub fn take(&self, room: &mut [u8]) -> usize {
        let mut held = self.0.borrow_mut();
        let (count, length) = (room.len().min(held.len()), held.len());
        room[..count].copy_from_slice(&held[..count]);
        held.copy_within(count.., 0);
        held.truncate(length - count);
        count
    }

    /// Waits until it can put some of the bytes.
    pub async fn write(&self, bytes: &[u8]) -> usize {
        until(|| self.0.borrow().len() < CAPACITY).await;
        self.put(bytes)
    }

    /// Waits until it can take some bytes.
    pub async fn read(&self, room: &mut [u8]) -> usize {
        until(|| !self.is_empty()).await;
        self.take(room)
    }
}

/// It needs no waker, since the future is polled after every change to a pipe.
pub fn until(holds: impl Fn() -> bool) -> impl Future<Output = ()> {
    poll_fn(move |_| {
        if holds() {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
}
