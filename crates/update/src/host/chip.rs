//! A [`Device`] in the host's memory, whose flash is as unforgiving as a real one.

use crate::file::UNIT;
use crate::{Bases, Device, Slot};
use ed25519_compact::{PublicKey, Signature};
use sha2::{Digest, Sha256};
use std::{vec, vec::Vec};

/// What [`Device`] asks of a firmware.
#[derive(Clone, Default)]
pub struct Firmware {
    /// Linked for `bases`.
    pub first_program: Vec<u8>,
    pub key: Option<[u8; 32]>,
    pub primitives: Vec<u32>,
    pub ram_bytes: u32,
    /// Those of every image, which is copied there to run.
    pub bases: Bases,
}

#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub slot_bytes: usize,
    pub page_bytes: usize,
    /// What one operation writes.
    pub word_bytes: usize,
    pub erased_byte: u8,
}

impl Geometry {
    pub const NRF52840: Self = Self {
        slot_bytes: 64 << 10,
        page_bytes: 4096,
        word_bytes: 4,
        erased_byte: 0xff,
    };
}

/// Counts the operations on the flash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    pub erases: u64,
    pub writes: u64,
}

impl Work {
    pub fn operations(self) -> u64 {
        self.erases + self.writes
    }
}

#[derive(Clone)]
pub struct Chip {
    pub firmware: Firmware,
    pub geometry: Geometry,
    /// One slot after the other.
    pub cells: Vec<u8>,
    pub work: Work,
    /// The operation, counted from 1, during which the power fails. Later ones do nothing.
    pub cut: Option<u64>,
}

impl Chip {
    pub fn new(firmware: Firmware, geometry: Geometry) -> Self {
        Self {
            firmware,
            geometry,
            cells: vec![geometry.erased_byte; 2 * geometry.slot_bytes],
            work: Work::default(),
            cut: None,
        }
    }

    pub fn has_power(&self) -> bool {
        self.cut.is_none_or(|cut| self.work.operations() < cut)
    }

    /// Carries out the operation that has just been counted. A cut leaves some of its bits changed:
    /// the same ones in every run.
    fn change(&mut self, slot: Slot, offset: usize, wanted: &[u8]) {
        let is_torn = !self.has_power();
        let start = slot as usize * self.geometry.slot_bytes;
        let cells = &mut self.cells[start..][..self.geometry.slot_bytes][offset..][..wanted.len()];
        if !is_torn {
            return cells.copy_from_slice(wanted);
        }
        let mut random = fastrand::Rng::with_seed(self.work.operations());
        let share = random.f64().powi(3);
        for (cell, wanted) in cells.iter_mut().zip(wanted) {
            let changed = (0..8).fold(0, |bits, _| bits << 1 | u8::from(random.f64() < share));
            *cell ^= (*cell ^ wanted) & changed;
        }
    }
}

impl Device for Chip {
    fn first_program(&self) -> &[u8] {
        &self.firmware.first_program
    }

    fn key(&self) -> Option<&[u8; 32]> {
        self.firmware.key.as_ref()
    }

    fn primitives(&self) -> &[u32] {
        &self.firmware.primitives
    }

    fn ram_bytes(&self) -> u32 {
        self.firmware.ram_bytes
    }

    fn bases(&self, _: &[u8]) -> Bases {
        self.firmware.bases
    }

    fn slot(&self, slot: Slot) -> &[u8] {
        &self.cells[slot as usize * self.geometry.slot_bytes..][..self.geometry.slot_bytes]
    }

    fn page_bytes(&self) -> usize {
        self.geometry.page_bytes
    }

    fn erased_byte(&self) -> u8 {
        self.geometry.erased_byte
    }

    fn erase(&mut self, slot: Slot, offset: usize) {
        assert_eq!(offset % self.page_bytes(), 0);
        if self.has_power() {
            self.work.erases += 1;
            self.change(slot, offset, &vec![self.erased_byte(); self.page_bytes()]);
        }
    }

    fn write(&mut self, slot: Slot, offset: usize, bytes: &[u8]) {
        assert!([16, UNIT].contains(&bytes.len()) && offset.is_multiple_of(bytes.len()));
        let size = self.geometry.word_bytes;
        for (offset, word) in (offset..).step_by(size).zip(bytes.chunks(size)) {
            if self.has_power() {
                let before = &self.slot(slot)[offset..][..size];
                let is_erased = before.iter().all(|&byte| byte == self.erased_byte());
                assert!(is_erased, "flash is written twice at {offset}");
                self.work.writes += 1;
                self.change(slot, offset, word);
            }
        }
    }

    fn sha256(&self, next: &mut dyn FnMut(&mut [u8; UNIT]) -> usize) -> [u8; 32] {
        let (mut hasher, mut piece) = (Sha256::new(), [0; UNIT]);
        while let count @ 1.. = next(&mut piece) {
            hasher.update(&piece[..count]);
        }
        hasher.finalize().into()
    }

    fn is_signed(&self, key: &[u8; 32], message: &[u8], signature: &[u8; 64]) -> bool {
        let signature = Signature::new(*signature);
        PublicKey::new(*key).verify(message, &signature).is_ok()
    }
}
