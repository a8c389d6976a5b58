//! The bytes of a flash chip or a card, and a power supply that can fail at any write.

use std::sync::{Arc, Mutex, MutexGuard};

/// Its clones are the same medium.
#[derive(Clone)]
pub struct Medium(Arc<Mutex<State>>);

struct State {
    bytes: Vec<u8>,
    cut: Option<Cut>,
    /// The bytes as they were when the power failed. The file system goes on unaware, since no
    /// real one lives to see an error.
    remains: Option<Vec<u8>>,
}

struct Cut {
    /// How many more writes are done whole.
    writes: usize,
    /// Whether the first half of the next gets through.
    tears: bool,
}

impl Medium {
    pub fn new(bytes: Vec<u8>) -> Self {
        let (cut, remains) = (None, None);
        Self(Arc::new(Mutex::new(State {
            bytes,
            cut,
            remains,
        })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn contents(&self) -> Vec<u8> {
        self.state().bytes.clone()
    }

    pub fn set_contents(&self, bytes: &[u8]) {
        self.state().bytes.copy_from_slice(bytes);
    }

    /// Lets the power fail in the write or erase after `writes` more. If it `tears`, half of that is done.
    pub fn cut_after(&self, writes: usize, tears: bool) {
        self.state().cut = Some(Cut { writes, tears });
    }

    /// Drops all that was written since the power failed, and tells whether it did.
    pub fn restore_power(&self) -> bool {
        let mut state = self.state();
        state.cut = None;
        let remains = state.remains.take();
        remains.map(|bytes| state.bytes = bytes).is_some()
    }

    pub(crate) fn read(&self, at: usize, buffer: &mut [u8]) {
        buffer.copy_from_slice(&self.state().bytes[at..][..buffer.len()]);
    }

    pub(crate) fn write(&self, at: usize, bytes: &[u8]) {
        let mut state = self.state();
        if let Some(cut) = state.cut.take_if(|cut| cut.writes == 0) {
            let part = &bytes[..if cut.tears { bytes.len() / 2 } else { 0 }];
            let mut remains = state.bytes.clone();
            remains[at..][..part.len()].copy_from_slice(part);
            state.remains = Some(remains);
        } else if let Some(cut) = &mut state.cut {
            cut.writes -= 1;
        }
        state.bytes[at..][..bytes.len()].copy_from_slice(bytes);
    }
}
