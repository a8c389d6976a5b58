//! A queue of datagrams. Their bytes lie end to end, the oldest first, so small ones take
//! little room and each is one slice.

use heapless::{Deque, Vec};

/// Up to `COUNT` datagrams of `BYTES` in all, each with a label that tells where it came from.
pub struct Inbox<Label, const COUNT: usize, const BYTES: usize> {
    labels: Deque<(Label, u16), COUNT>,
    bytes: Vec<u8, BYTES>,
}

impl<Label: Copy, const COUNT: usize, const BYTES: usize> Default for Inbox<Label, COUNT, BYTES> {
    fn default() -> Self {
        Self::new()
    }
}

impl<Label: Copy, const COUNT: usize, const BYTES: usize> Inbox<Label, COUNT, BYTES> {
    pub const fn new() -> Self {
        Self {
            labels: Deque::new(),
            bytes: Vec::new(),
        }
    }

    pub(super) fn count(&self) -> usize {
        self.labels.len()
    }

    pub(super) fn has_room(&self, datagram: &[u8]) -> bool {
        !self.labels.is_full() && self.bytes.len() + datagram.len() <= BYTES
    }

    pub(super) fn holds(&self, label: Label, datagram: &[u8]) -> bool
    where
        Label: PartialEq,
    {
        let mut rest = &self.bytes[..];
        self.labels.iter().any(|&(found, length)| {
            let bytes = rest.split_off(..usize::from(length));
            found == label && bytes == Some(datagram)
        })
    }

    /// Tells whether there was room.
    pub(super) fn push(&mut self, label: Label, datagram: &[u8]) -> bool {
        !self.labels.is_full()
            && self.bytes.extend_from_slice(datagram).is_ok()
            && self
                .labels
                .push_back((label, datagram.len() as u16))
                .is_ok()
    }

    pub(super) fn first(&mut self) -> Option<(Label, &mut [u8])> {
        let &(label, length) = self.labels.front()?;
        Some((label, self.bytes.get_mut(..length.into())?))
    }

    pub(super) fn drop_first(&mut self) {
        if let Some((_, length)) = self.labels.pop_front() {
            self.bytes.copy_within(usize::from(length).., 0);
            self.bytes.truncate(self.bytes.len() - usize::from(length));
        }
    }

    pub(super) fn clear(&mut self) {
        self.labels.clear();
        self.bytes.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn datagrams_come_out_whole_and_in_order_or_are_refused() {
        let mut inbox = Inbox::<u8, 3, 8>::new();
        assert!(inbox.push(1, b"abcde") && inbox.push(2, b""));
        assert!(!inbox.push(3, b"long"), "the bytes are used up");
        assert!(inbox.push(4, b"xy"));
        assert!(!inbox.push(5, b"z"), "the labels are used up");
        inbox.drop_first();
        assert!(inbox.push(6, b"123456"));
        for (label, datagram) in [(2, &b""[..]), (4, b"xy"), (6, b"123456")] {
            let (found, bytes) = inbox.first().unwrap();
            assert_eq!((found, &*bytes), (label, datagram));
            inbox.drop_first();
        }
        assert!(inbox.first().is_none());
    }
}
