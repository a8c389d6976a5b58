//! Frames on a serial line that is also a console.
//!
//! ```text
//! frame:  START, escaped (kind: u8, tag: u16, payload, CRC-32 of those), CR
//! ```
//!
//! [`START`] is not UTF-8, so nobody types it. Any line end finishes a frame, so Enter gets a
//! terminal out of one that was cut short, and a console that turns LF into CRLF changes none.
//! Both directions use the same frames. What a kind means is up to [`requests`](crate::requests).

use crate::bytes::{self, array, checksum};

pub const START: &[u8; 3] = &[0xf5, 0xc0, 0xf7];
const END: u8 = b'\r';
/// The next byte has had [`FLIP`] flipped.
const ESCAPE: u8 = 0xf6;
const FLIP: u8 = 0x20;

/// The most that one frame carries.
pub const PAYLOAD_BYTES: usize = 248;
const HEAD_BYTES: usize = 3;
const CHECK_BYTES: usize = 4;

/// Sends a frame.
pub fn send(kind: u8, tag: u16, payload: &[u8], out: &mut dyn FnMut(u8)) {
    let [low, high] = tag.to_le_bytes();
    let head = &[kind, low, high];
    let check = &checksum(&[head, payload]).to_le_bytes();
    START.iter().for_each(|&byte| out(byte));
    for part in [head, payload, check] {
        for &byte in part {
            if [START[0], ESCAPE, END, b'\n'].contains(&byte) {
                out(ESCAPE);
                out(byte ^ FLIP);
            } else {
                out(byte);
            }
        }
    }
    out(END);
}

/// The bytes between a start and an end, which may be damaged.
#[derive(Clone)]
pub struct Frame {
    length: usize,
    bytes: [u8; HEAD_BYTES + PAYLOAD_BYTES + CHECK_BYTES],
}

/// What a whole frame says.
pub struct Message<'a> {
    pub kind: u8,
    /// An answer has that of its request.
    pub tag: u16,
    pub payload: &'a [u8],
    pub checksum: u32,
}

impl Frame {
    pub fn message(&self) -> Option<Message<'_>> {
        let (content, check) = bytes::first(&self.bytes, self.length).split_last_chunk()?;
        let message = Message {
            kind: *content.first()?,
            tag: u16::from_le_bytes(*array(content, 1)),
            payload: content.get(HEAD_BYTES..)?,
            checksum: u32::from_le_bytes(*check),
        };
        (checksum(&[content]) == message.checksum).then_some(message)
    }
}

/// Tells frames from text. It does so little for each byte that an interrupt can call it.
pub struct Receiver {
    /// How many bytes of [`START`] have come. With all of them, a frame is being received.
    matched: usize,
    is_escaped: bool,
    has_frame: bool,
    frame: Frame,
}

impl Receiver {
    pub const NEW: Self = Self {
        matched: 0,
        is_escaped: false,
        has_frame: false,
        frame: Frame {
            length: 0,
            bytes: [0; _],
        },
    };

    /// Takes a byte, and gives those that have turned out to be text.
    pub fn take(&mut self, byte: u8) -> impl Iterator<Item = u8> + use<> {
        let (held, is_text) = self.advance(byte);
        let held = bytes::first(START, held).iter().copied();
        held.chain(is_text.then_some(byte))
    }

    /// Gives how many bytes of [`START`] were text after all, and whether this one is.
    fn advance(&mut self, byte: u8) -> (usize, bool) {
        let matched = core::mem::replace(&mut self.matched, usize::from(byte == START[0]));
        match START.get(matched) {
            Some(&wanted) if byte == wanted => {
                self.matched = matched + 1;
                if self.matched == START.len() {
                    (self.frame.length, self.is_escaped, self.has_frame) = (0, false, false);
                }
            }
            Some(_) => return (matched, byte != START[0]),
            None if byte == START[0] => {}
            None if byte == END || byte == b'\n' => self.has_frame = true,
            None if byte == ESCAPE => (self.matched, self.is_escaped) = (matched, true),
            // What is too long for a frame is text again.
            None => {
                if let Some(place) = self.frame.bytes.get_mut(self.frame.length) {
                    *place = byte ^ (FLIP * u8::from(core::mem::take(&mut self.is_escaped)));
                    self.frame.length += 1;
                    self.matched = matched;
                }
            }
        }
        (0, false)
    }

    pub fn has_frame(&self) -> bool {
        self.has_frame
    }

    /// The last frame, once, unless another has begun since.
    pub fn collect(&mut self) -> Option<Frame> {
        core::mem::take(&mut self.has_frame).then(|| self.frame.clone())
    }
}
