//! The two slots, and what runs after a reset.
//!
//! ```text
//! slot:  label | complete | started | confirmed | linked file
//! ```
//!
//! The three *marks* are erased at first. Each change of state writes one of them, and a mark
//! counts as soon as any of its bits has changed, so a power cut leaves the change made or not.
//! A rollback writes nothing: a program that has started and is not confirmed is never started again.
//! A slot that was being erased when the power failed has a wrong label or a wrong digest.

use crate::bytes::{self, array, checksum, copy};
use crate::file::{Cursor, File, HEADER_BYTES, Import, Number, UNIT};
use crate::install::Transfer;
use crate::{Device, Refusal, Slot};

/// The size of the label and of each mark. No chip that has slots needs a larger write.
const CELL: usize = 16;
/// Where a slot's file starts.
pub(crate) const FILE_AT: usize = UNIT;

#[derive(Clone, Copy)]
pub(crate) enum Mark {
    /// The whole file has been checked.
    Complete = 1,
    Started,
    Confirmed,
}

impl Mark {
    #[inline(never)]
    fn is_set(self, device: &impl Device, slot: Slot) -> bool {
        let cell: &[u8; CELL] = array(device.slot(slot), self as usize * CELL);
        cell.iter().any(|&byte| byte != device.erased_byte())
    }

    /// Tells whether that has worked.
    #[inline(never)]
    pub(crate) fn set(self, device: &mut impl Device, slot: Slot) -> bool {
        device.write(slot, self as usize * CELL, &[!device.erased_byte(); CELL]);
        self.is_set(device, slot)
    }
}

/// What a slot says of the device's past.
#[derive(Clone, Copy)]
pub(crate) struct Label {
    /// The highest sequence number that has been installed. The slot keeps that of the update
    /// which it replaces, so that a failed one cannot be sent again after a broken transfer.
    pub highest: u64,
    /// Counts the transfers, to tell the newer slot.
    pub generation: u32,
}

impl Label {
    /// Its bytes. The last four are a checksum of the others, of the slot's header, and of all that
    /// the slot was linked for: another firmware finds its slots empty.
    #[inline(never)]
    pub fn encode(self, device: &impl Device, slot: Slot) -> [u8; CELL] {
        let mut cell = [0; CELL];
        copy(&mut cell, &self.highest.to_le_bytes());
        copy(&mut cell[8..], &self.generation.to_le_bytes());
        let file = bytes::from(device.slot(slot), FILE_AT);
        let [flash, ram] = device.bases(file);
        let numbers = [flash, ram, device.primitives().len() as u32].map(u32::to_le_bytes);
        let sum = checksum(&[
            &cell,
            bytes::first(file, HEADER_BYTES),
            bytes::first(device.first_program(), HEADER_BYTES),
            device.key().map_or(&[], |key| key),
            numbers.as_flattened(),
        ]);
        copy(&mut cell[12..], &sum.to_le_bytes());
        cell
    }

    fn read(device: &impl Device, slot: Slot) -> Option<Self> {
        let cell: &[u8; CELL] = array(device.slot(slot), 0);
        let label = Self {
            highest: u64::from_le_bytes(*array(cell, 0)),
            generation: bytes::word(cell, 8),
        };
        (label.encode(device, slot) == *cell).then_some(label)
    }
}

pub(crate) fn file_in(device: &impl Device, slot: Slot) -> Option<File<'_>> {
    File::at(bytes::from(device.slot(slot), FILE_AT))
}

pub(crate) fn missing_import(device: &impl Device, slot: Slot) -> Option<Import<'_>> {
    let mut imports = file_in(device, slot)?.imports();
    imports.find(|import| import.find(device.primitives()).is_none())
}

/// Checks that what the flash holds is the file that its header describes, and can run here.
#[inline(never)]
pub(crate) fn check(device: &impl Device, slot: Slot) -> Result<(), Refusal> {
    let file = file_in(device, slot).ok_or(Refusal::Altered)?;
    let (bases, mut cursor, mut offset) = (device.bases(file.image()), Cursor::START, HEADER_BYTES);
    let digest = device.sha256(&mut |piece| {
        file.unlink(bases, &mut cursor, offset, piece);
        let count = bytes::from(file.bytes(), offset).len().min(UNIT);
        offset += count;
        count
    });
    Refusal::Altered.unless(digest == *file.header().digest())?;
    Refusal::MissingPrimitive.unless(missing_import(device, slot).is_none())?;
    // A firmware has room for one import of each of its primitives.
    Refusal::OtherFormat.unless(file.imports().count() <= device.primitives().len())?;
    Refusal::TooLittleMemory.unless(file.header().arena_bytes(device.ram_bytes()).is_some())
}

/// How the running program stands. OCaml's `Update.state` has the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Confirmed,
    Trial,
    /// It is confirmed, and a newer one has failed.
    RolledBack,
}

/// All that a device keeps in RAM about its updates.
pub struct Updater {
    /// Without one, the first program runs.
    running: Option<Slot>,
    state: State,
    pub(crate) past: Label,
    pub(crate) transfer: Transfer,
}

impl Updater {
    /// As it is before [`Self::boot`].
    pub const NEW: Self = Self {
        running: None,
        state: State::Confirmed,
        past: Label {
            highest: 0,
            generation: 0,
        },
        transfer: Transfer::NONE,
    };

    /// Picks the newest program that is whole and has not failed, and begins its trial if that is
    /// due. Call it once after each reset.
    pub fn boot(&mut self, device: &mut impl Device) {
        self.past.highest = self.sequence(device);
        let mut slots = [Slot::A, Slot::B].map(|slot| (slot, Label::read(device, slot)));
        let generation = |label: Option<Label>| label.map_or(0, |label| label.generation);
        if generation(slots[1].1) > generation(slots[0].1) {
            slots.swap(0, 1);
        }
        self.past.generation = generation(slots[0].1);
        for (slot, label) in slots {
            let (Some(label), Some(file)) = (label, file_in(device, slot)) else {
                continue;
            };
            self.past.highest = self.past.highest.max(label.highest);
            if Mark::Complete.is_set(device, slot) {
                self.past.highest = self.past.highest.max(file.header().sequence());
                let needs_trial = file.header().number(Number::TrialMs) != 0;
                if self.running.is_none() {
                    self.try_to_start(device, slot, needs_trial);
                }
            }
        }
    }

    fn try_to_start(&mut self, device: &mut impl Device, slot: Slot, needs_trial: bool) {
        let is_trial = needs_trial && !Mark::Confirmed.is_set(device, slot);
        let has_failed = is_trial && Mark::Started.is_set(device, slot);
        // A trial that left no mark would be begun again after each crash.
        if has_failed
            || check(device, slot).is_err()
            || is_trial && !Mark::Started.set(device, slot)
        {
            self.state = State::RolledBack;
            return;
        }
        self.running = Some(slot);
        if is_trial {
            self.state = State::Trial;
        }
    }

    pub fn state(&self) -> State {
        self.state
    }

    /// Whether the program comes from a slot, and is not the firmware's first.
    pub fn runs_update(&self) -> bool {
        self.running.is_some()
    }

    /// The program that runs, linked. It stays as it is until the next reset.
    #[inline(never)]
    pub fn program<'a>(&self, device: &'a impl Device) -> Option<File<'a>> {
        match self.running {
            Some(slot) => file_in(device, slot),
            None => File::at(device.first_program()),
        }
    }

    /// Of the program that runs.
    pub fn sequence(&self, device: &impl Device) -> u64 {
        self.program(device)
            .map_or(0, |file| file.header().sequence())
    }

    /// The time from the boot by which a program on trial must have confirmed itself.
    pub fn trial_ms(&self, device: &impl Device) -> Option<u32> {
        let header = self.program(device)?.header();
        (self.state == State::Trial).then(|| header.number(Number::TrialMs))
    }

    /// Ends any trial. Tells whether none is left, as one is only if the flash cannot be written.
    pub fn confirm(&mut self, device: &mut impl Device) -> bool {
        if let (State::Trial, Some(slot)) = (self.state, self.running)
            && Mark::Confirmed.set(device, slot)
        {
            self.state = State::Confirmed;
        }
        self.state != State::Trial
    }

    /// Where the next update goes.
    pub(crate) fn free_slot(&self) -> Slot {
        match self.running {
            Some(Slot::A) => Slot::B,
            _ => Slot::A,
        }
    }
}
