//! What a host can ask over the serial [link](crate::link), and the device's answers.
//!
//! The host sends one request, and again until it has the answer. So nothing is on its way while
//! the device erases, which may cost it its input. A request that is repeated is carried out once.
//!
//! An answer has its request's kind plus [`ANSWER`], and starts with a [status](Refusal::status).

use crate::bytes::{self, copy};
use crate::file::Number;
use crate::link::{self, Message};
use crate::{Device, Refusal, Sender, Ticket, Updater};

/// The kinds of request. Others may be added: a firmware answers those with [`UNKNOWN`].
pub mod kind {
    /// The answer has the fields of [`about`](super::about).
    pub const ABOUT: u8 = 1;
    /// With a length. See [`Updater::prepare`](crate::Updater::prepare), whose result is the answer.
    pub const PREPARE: u8 = 2;
    pub const START: u8 = 3;
    /// With the next steps of the file, as `delta.rs` describes them.
    pub const WRITE: u8 = 4;
    /// If the file is accepted, the device restarts.
    pub const FINISH: u8 = 5;
    pub const RESTART: u8 = 6;
    /// With the id of a primitive, which the device refuses if it lacks it.
    pub const HAS: u8 = 7;
}

pub const ANSWER: u8 = 0x80;
/// The status for a kind of request that the firmware does not know.
pub const UNKNOWN: u8 = 0xff;

/// Where the answer to [`kind::ABOUT`] has what, after its status.
pub(crate) mod about {
    pub const HAS_KEY: usize = 0;
    pub const STATE: usize = 1;
    pub const HIGHEST: usize = 2;
    pub const ROOM: usize = 10;
    /// These three are of the running program's file.
    pub const LENGTH: usize = 14;
    pub const APPLICATION: usize = 18;
    pub const DIGEST: usize = 50;
    pub const BYTES: usize = 82;
}

/// The most bytes that an answer takes on the line.
pub const MOST_SENT: usize = 2 * (about::BYTES + 10);

/// What the device does once its answer is out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    GoOn,
    Restart,
}

/// The device's end.
pub struct Server {
    ticket: Ticket,
    /// The checksum of the last request, which covers its tag.
    last: u32,
    length: usize,
    answer: [u8; 1 + about::BYTES],
}

impl Server {
    pub const NEW: Self = Self {
        ticket: 0,
        last: 0,
        length: 0,
        answer: [0; _],
    };

    pub fn serve(
        &mut self,
        updater: &mut Updater,
        device: &mut impl Device,
        request: &Message,
        out: &mut dyn FnMut(u8),
    ) -> Next {
        // A terminal that echoes sends answers back.
        if request.kind & ANSWER != 0 {
            return Next::GoOn;
        }
        if core::mem::replace(&mut self.last, request.checksum) != request.checksum {
            self.length = 1;
            self.answer[0] = self.carry_out(updater, device, request);
        }
        let answer = bytes::first(&self.answer, self.length);
        link::send(request.kind | ANSWER, request.tag, answer, out);
        match (request.kind, self.answer[0]) {
            (kind::FINISH | kind::RESTART, 0) => Next::Restart,
            _ => Next::GoOn,
        }
    }

    /// Gives the status.
    fn carry_out(
        &mut self,
        updater: &mut Updater,
        device: &mut impl Device,
        request: &Message,
    ) -> u8 {
        let number = bytes::word(request.payload, 0);
        let mut outcome = Ok(());
        match request.kind {
            kind::ABOUT => self.describe(updater, device),
            kind::PREPARE => self.put(0, &[updater.prepare(device, number as usize).into()]),
            kind::START => self.ticket = updater.start(device, Sender::Link),
            kind::WRITE => outcome = updater.write_steps(device, self.ticket, request.payload),
            kind::FINISH => outcome = updater.finish(device, self.ticket),
            kind::RESTART => {}
            kind::HAS => {
                outcome = Refusal::MissingPrimitive.unless(device.primitives().contains(&number))
            }
            _ => return UNKNOWN,
        }
        Refusal::status(outcome)
    }

    fn describe(&mut self, updater: &Updater, device: &impl Device) {
        self.put(about::HAS_KEY, &[device.key().is_some().into()]);
        self.put(about::STATE, &[updater.state() as u8]);
        self.put(about::HIGHEST, &updater.past.highest.to_le_bytes());
        self.put(about::ROOM, &(updater.room(device) as u32).to_le_bytes());
        if let Some(header) = updater.program(device).map(|file| file.header()) {
            self.put(about::LENGTH, &header.number(Number::Length).to_le_bytes());
            self.put(about::APPLICATION, header.application());
            self.put(about::DIGEST, header.digest());
        }
    }

    /// Sets the answer's last field so far.
    #[inline(never)]
    fn put(&mut self, offset: usize, field: &[u8]) {
        copy(self.answer.get_mut(1 + offset..).unwrap_or_default(), field);
        self.length = 1 + offset + field.len();
    }
}
