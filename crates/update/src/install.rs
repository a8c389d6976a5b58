//! Taking a file in pieces of any size, and linking it into the free slot.
//!
//! No flash is touched before the header has been accepted. What follows it is not to be trusted
//! until [`Updater::finish`] has compared its digest, so until then it only decides what is
//! written within the slot.

use crate::bytes::{self, copy};
use crate::file::{Cursor, File, HEADER_BYTES, Header, Number, START, UNIT};
use crate::slots::{self, FILE_AT, Mark};
use crate::{Device, Refusal, State, Updater};

/// Who hands over an update.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    /// The program, which may have it from anywhere.
    Program,
    /// The serial link. Whoever holds the cable needs no signature, unless the firmware has a key.
    Link,
}

/// Names a transfer. It fits an OCaml int.
pub type Ticket = u32;

#[derive(Clone, Copy)]
enum Stage {
    Closed,
    Open,
    Over(Result<(), Refusal>),
}

pub(crate) struct Transfer {
    ticket: Ticket,
    stage: Stage,
    received: usize,
    /// So many of the slot's first bytes have been erased for this transfer.
    erased: usize,
    /// So many have been erased for the next one, and not written since.
    prepared: usize,
    header: [u8; HEADER_BYTES],
    /// The unit that is being filled.
    unit: [u8; UNIT],
    cursor: Cursor,
}

impl Transfer {
    pub const NONE: Self = Self {
        ticket: 0,
        stage: Stage::Closed,
        received: 0,
        erased: 0,
        prepared: 0,
        header: [0; HEADER_BYTES],
        unit: [0; UNIT],
        cursor: Cursor::START,
    };
}

impl Updater {
    /// The largest file that a slot holds.
    pub fn room(&self, device: &impl Device) -> usize {
        bytes::from(device.slot(self.free_slot()), FILE_AT).len()
    }

    /// Erases one more page for a file of `length` bytes that is yet to come, and tells whether
    /// there was one. Nothing vouches for that file, so a firmware with a key does not.
    pub fn prepare(&mut self, device: &mut impl Device, length: usize) -> bool {
        let is_due = device.key().is_none()
            && self.state() != State::Trial
            && self.transfer.prepared < FILE_AT + length.min(self.room(device));
        if is_due {
            self.transfer.stage = Stage::Closed;
            device.erase(self.free_slot(), self.transfer.prepared);
            self.transfer.prepared += device.page_bytes();
        }
        is_due
    }

    /// Begins a transfer, and cancels any other.
    pub fn start(&mut self, device: &impl Device, sender: Sender) -> Ticket {
        let transfer = &mut self.transfer;
        transfer.ticket = (transfer.ticket + 1) % (1 << 30);
        transfer.received = 0;
        transfer.stage = match (sender, device.key()) {
            (Sender::Program, None) => Stage::Over(Err(Refusal::NoKey)),
            _ => Stage::Open,
        };
        transfer.ticket
    }

    /// The stage of the transfer of this ticket.
    fn stage(&self, ticket: Ticket) -> Stage {
        match ticket == self.transfer.ticket {
            true => self.transfer.stage,
            false => Stage::Closed,
        }
    }

    /// Takes the next piece. After a refusal, all further calls give the same.
    #[inline(never)]
    pub fn write(
        &mut self,
        device: &mut impl Device,
        ticket: Ticket,
        piece: &[u8],
    ) -> Result<(), Refusal> {
        match self.stage(ticket) {
            Stage::Open => (piece.iter())
                .try_for_each(|&byte| self.take(device, byte))
                .inspect_err(|&refusal| self.transfer.stage = Stage::Over(Err(refusal))),
            Stage::Over(Err(refusal)) => Err(refusal),
            _ => Err(Refusal::Cancelled),
        }
    }

    /// Checks the whole file, and has it run after the next reset.
    #[inline(never)]
    pub fn finish(&mut self, device: &mut impl Device, ticket: Ticket) -> Result<(), Refusal> {
        let outcome = match self.stage(ticket) {
            Stage::Closed => return Err(Refusal::Cancelled),
            Stage::Over(outcome) => outcome,
            Stage::Open => self.complete(device),
        };
        self.transfer.stage = Stage::Over(outcome);
        outcome
    }

    /// After [`Refusal::MissingPrimitive`], the name of the first.
    pub fn missing<'a>(&self, device: &'a impl Device) -> &'a [u8] {
        slots::missing_import(device, self.free_slot()).map_or(&[], |import| import.name)
    }

    fn complete(&mut self, device: &mut impl Device) -> Result<(), Refusal> {
        let (received, header) = (self.transfer.received, Header(&self.transfer.header));
        Refusal::Truncated
            .unless(received > HEADER_BYTES && received == header.size(Number::Length))?;
        slots::check(device, self.free_slot())?;
        Refusal::FlashFailed.unless(Mark::Complete.set(device, self.free_slot()))?;
        self.past.highest = self.past.highest.max(header.sequence());
        Ok(())
    }

    fn take(&mut self, device: &mut impl Device, byte: u8) -> Result<(), Refusal> {
        let transfer = &mut self.transfer;
        let at = transfer.received;
        transfer.received += 1;
        if let Some(place) = transfer.header.get_mut(at) {
            *place = byte;
            Refusal::OtherFormat.unless(START.get(at).is_none_or(|&start| start == byte))?;
            if at + 1 == HEADER_BYTES {
                self.admit(device)?;
                self.open_slot(device)?;
            }
            return Ok(());
        }
        let length = Header(&transfer.header).size(Number::Length);
        Refusal::Altered.unless(at < length)?;
        transfer.unit[at % UNIT] = byte;
        if (at + 1).is_multiple_of(UNIT) || at + 1 == length {
            self.store_unit(device, at - at % UNIT)?;
        }
        Ok(())
    }

    /// Judges the header.
    #[inline(never)]
    fn admit(&self, device: &impl Device) -> Result<(), Refusal> {
        let header = Header(&self.transfer.header);
        if let Some(key) = device.key() {
            let (message, signature) = header.signed();
            Refusal::Unsigned.unless(header.signer().iter().any(|&byte| byte != 0))?;
            Refusal::OtherKey.unless(key.starts_with(header.signer()))?;
            Refusal::Altered.unless(device.is_signed(key, message, signature))?;
        }
        Refusal::OtherFormat.unless(header.is_well_formed())?;
        let own = File::at(device.first_program());
        let own = own.ok_or(Refusal::OtherFormat)?.header();
        Refusal::OtherApplication.unless(header.application() == own.application())?;
        Refusal::OtherInstructionSet
            .unless(header.number(Number::InstructionSet) == own.number(Number::InstructionSet))?;
        if device.key().is_some() {
            Refusal::Older.unless(header.sequence() >= self.past.highest)?;
            Refusal::Replayed.unless(header.sequence() > self.past.highest)?;
        }
        Refusal::TooLarge.unless(header.size(Number::Length) <= self.room(device))?;
        Refusal::TooLittleMemory.unless(header.arena_bytes(device.ram_bytes()).is_some())?;
        Refusal::OnTrial.unless(self.state() != State::Trial)
    }

    /// Writes the header, and then the label that vouches for it.
    #[inline(never)]
    fn open_slot(&mut self, device: &mut impl Device) -> Result<(), Refusal> {
        self.transfer.erased = core::mem::take(&mut self.transfer.prepared);
        self.transfer.cursor = Cursor::START;
        for offset in (0..HEADER_BYTES).step_by(UNIT) {
            let mut unit = [0; UNIT];
            copy(&mut unit, bytes::from(&self.transfer.header, offset));
            self.store(device, FILE_AT + offset, &unit)?;
        }
        self.past.generation += 1;
        self.store(device, 0, &self.past.encode(device, self.free_slot()))
    }

    #[inline(never)]
    fn store_unit(&mut self, device: &mut impl Device, offset: usize) -> Result<(), Refusal> {
        let file = slots::file_in(device, self.free_slot()).ok_or(Refusal::FlashFailed)?;
        let mut unit = self.transfer.unit;
        if offset >= file.header().size(Number::ImageAt) {
            let bases = device.bases(file.image());
            file.link(bases, &mut self.transfer.cursor, offset, &mut unit);
        }
        self.store(device, FILE_AT + offset, &unit)
    }

    /// Writes to the free slot, which is erased as far as that takes.
    #[inline(never)]
    fn store(
        &mut self,
        device: &mut impl Device,
        offset: usize,
        piece: &[u8],
    ) -> Result<(), Refusal> {
        let slot = self.free_slot();
        while self.transfer.erased <= offset {
            device.erase(slot, self.transfer.erased);
            self.transfer.erased += device.page_bytes();
        }
        device.write(slot, offset, piece);
        Refusal::FlashFailed.unless(bytes::from(device.slot(slot), offset).starts_with(piece))
    }
}
