//! A growing string in borrowed space.

/// Bytes written so far. Writing past the space loses the bytes but still counts them, so that
/// writers need no error paths and the caller checks once, with [`Text::finish`].
pub struct Text<'a> {
    space: &'a mut [u8],
    len: usize,
    overflowed: bool,
}

impl<'a> Text<'a> {
    pub fn new(space: &'a mut [u8]) -> Self {
        Self {
            space,
            len: 0,
            overflowed: false,
        }
    }

    /// The length, or `None` if the space ran out at any point.
    pub fn finish(self) -> Option<usize> {
        (!self.overflowed).then_some(self.len)
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn bytes(&mut self) -> &mut [u8] {
        self.space.get_mut(..self.len).unwrap_or_default()
    }

    #[inline(never)]
    pub(super) fn push(&mut self, byte: u8) {
        match self.space.get_mut(self.len) {
            Some(slot) => *slot = byte,
            None => self.overflowed = true,
        }
        self.len += 1;
    }

    pub fn extend(&mut self, bytes: &[u8]) {
        let end = self.len + bytes.len();
        match self.space.get_mut(self.len..end) {
            Some(slots) => slots.copy_from_slice(bytes),
            None => self.overflowed = true,
        }
        self.len = end;
    }

    /// Adds what `write` puts in a text of its own.
    #[inline(always)]
    pub(super) fn append(&mut self, write: impl FnOnce(&mut Text)) {
        let mut part = Text::new(self.space.get_mut(self.len..).unwrap_or_default());
        write(&mut part);
        self.overflowed |= part.overflowed;
        self.len += part.len;
    }

    /// Puts `count` copies of `byte` before position `at`.
    #[inline(never)]
    pub(super) fn insert(&mut self, at: usize, count: usize, byte: u8) {
        if count == 0 {
            return;
        }
        self.len = self.len.saturating_add(count);
        let Some(mut tail) = self.space.get_mut(at..self.len) else {
            self.overflowed = true;
            return;
        };
        while let [before @ .., last] = tail {
            let moved = before.get(before.len().wrapping_sub(count));
            *last = moved.map_or(byte, |&moved| moved);
            tail = before;
        }
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}
