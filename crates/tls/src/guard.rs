//! Keeps from `embedded-tls` the records that it would believe wrongly, or panic on.
//!
//! - It takes plain handshake messages and alerts after encryption has begun.
//! - It panics on an encrypted record with no content at all.
//! - It panics on most handshake messages that come after the handshake.
//!
//! [`Wire`] checks each record's header, and [`Cipher`] what is inside. The library makes a new
//! cipher for each record and gives it only the header, so the wire marks there that the
//! handshake is over.

use aes_gcm::aead::{self, AeadCore, AeadInPlace, Buffer, KeyInit, KeySizeUser};
use aes_gcm::{Aes128Gcm, aead::consts::*};
use embedded_io_async::{ErrorKind, ErrorType, Read, Write};
use embedded_tls::{Aes128GcmSha256, TlsCipherSuite};

use crate::connection::Shared;

const CHANGE_CIPHER_SPEC: u8 = 20;
const ALERT: u8 = 21;
const HANDSHAKE: u8 = 22;
const APPLICATION_DATA: u8 = 23;
const NEW_SESSION_TICKET: u8 = 4;

/// A header is the record's type, two bytes of version and two of length.
const HEADER: usize = 5;
const MAJOR_VERSION: u8 = 3;
/// Stands for the major version in the headers that follow the handshake.
const AFTER_HANDSHAKE: u8 = 0xff;

#[derive(Clone, Copy, Default)]
pub struct Position {
    has_had_hello: bool,
    header: [u8; HEADER],
    /// How much of the header has passed.
    seen: usize,
    /// How much of the record's body has yet to.
    left: usize,
}

impl Position {
    /// The byte to hand on, unless it is forbidden here.
    fn pass(&mut self, byte: u8, is_open: bool) -> Option<u8> {
        if self.left > 0 {
            self.left -= 1;
            return Some(byte);
        }
        self.header[self.seen] = byte;
        self.seen += 1;
        let is_allowed = match (self.seen, byte) {
            (1, HANDSHAKE | ALERT) => !self.has_had_hello,
            (1, CHANGE_CIPHER_SPEC) => self.has_had_hello && !is_open,
            (1, APPLICATION_DATA) => self.has_had_hello,
            (1, _) => false,
            (2, _) => byte == MAJOR_VERSION,
            _ => true,
        };
        if self.seen == HEADER {
            self.left = u16::from_be_bytes([self.header[3], self.header[4]]).into();
            (self.seen, self.has_had_hello) = (0, true);
        }
        is_allowed.then_some(if self.seen == 2 && is_open {
            AFTER_HANDSHAKE
        } else {
            byte
        })
    }
}

/// The network's side of a connection. The library reads no further than the record that it needs.
#[derive(Clone, Copy)]
pub struct Wire<'a>(pub &'a Shared);

impl ErrorType for Wire<'_> {
    type Error = ErrorKind;
}

impl Read for Wire<'_> {
    async fn read(&mut self, room: &mut [u8]) -> Result<usize, ErrorKind> {
        let count = self.0.from_network.read(room).await;
        let mut position = self.0.position.get();
        for byte in &mut room[..count] {
            let passed = position.pass(*byte, self.0.is_open.get());
            *byte = passed.ok_or(ErrorKind::InvalidData)?;
        }
        self.0.position.set(position);
        Ok(count)
    }
}

impl Write for Wire<'_> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        Ok(self.0.to_network.write(bytes).await)
    }

    async fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}

/// `TLS_AES_128_GCM_SHA256`, which every server must have.
pub struct Suite;

impl TlsCipherSuite for Suite {
    const CODE_POINT: u16 = Aes128GcmSha256::CODE_POINT;
    type Cipher = Cipher;
    type KeyLen = U16;
    type IvLen = U12;
    type Hash = <Aes128GcmSha256 as TlsCipherSuite>::Hash;
    type LabelBufferSize = <Aes128GcmSha256 as TlsCipherSuite>::LabelBufferSize;
}

pub struct Cipher(Aes128Gcm);

type Nonce = aead::Nonce<Cipher>;
type Tag = aead::Tag<Cipher>;

impl KeySizeUser for Cipher {
    type KeySize = U16;
}

impl KeyInit for Cipher {
    fn new(key: &aead::Key<Self>) -> Self {
        Self(Aes128Gcm::new(key))
    }
}

impl AeadCore for Cipher {
    type NonceSize = U12;
    type TagSize = U16;
    type CiphertextOverhead = U0;
}

impl AeadInPlace for Cipher {
    fn encrypt_in_place_detached(
        &self,
        nonce: &Nonce,
        header: &[u8],
        text: &mut [u8],
    ) -> aead::Result<Tag> {
        self.0.encrypt_in_place_detached(nonce, header, text)
    }

    /// The library does not call it, and it would pass the checks by.
    fn decrypt_in_place_detached(
        &self,
        _: &Nonce,
        _: &[u8],
        _: &mut [u8],
        _: &Tag,
    ) -> aead::Result<()> {
        Err(aead::Error)
    }

    fn decrypt_in_place(
        &self,
        nonce: &Nonce,
        header: &[u8],
        text: &mut dyn Buffer,
    ) -> aead::Result<()> {
        let mut header: [u8; HEADER] = header.try_into().map_err(|_| aead::Error)?;
        let is_open = core::mem::replace(&mut header[1], MAJOR_VERSION) == AFTER_HANDSHAKE;
        self.0.decrypt_in_place(nonce, &header, text)?;
        // The content is followed by its type, and then by any number of zeros.
        let kind = text.as_ref().iter().rfind(|&&byte| byte != 0);
        if *kind.ok_or(aead::Error)? == HANDSHAKE && is_open {
            // Sessions are not resumed, so a ticket becomes data of no length.
            if text.as_ref()[0] != NEW_SESSION_TICKET {
                return Err(aead::Error);
            }
            text.as_mut()[0] = APPLICATION_DATA;
            text.truncate(1);
        }
        Ok(())
    }
}
