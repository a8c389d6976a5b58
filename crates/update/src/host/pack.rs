//! Writes the format of [`file`](crate::file).

use crate::Bases;
use crate::bytes::{self, checksum, copy};
use crate::file::{Cursor, File, HEADER_BYTES, Import, Number, SKIP, START, UNIT, at};
use ed25519_compact::KeyPair;
use ocaml_riot_image::{Image, Region};
use sha2::{Digest, Sha256};
use std::{vec, vec::Vec};

/// What the header says beyond the image.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub instruction_set: u32,
    /// From [`application`].
    pub application: [u8; 32],
    pub sequence: u64,
    /// 0 for a program that need not confirm itself.
    pub trial_ms: u32,
    pub key: Option<&'a KeyPair>,
}

/// The id of a primitive or an instruction set that is described so.
pub fn id(description: &str) -> u32 {
    checksum(&[description.as_bytes()])
}

/// An application's name as a header has it.
pub fn application(name: &str) -> [u8; 32] {
    let mut field = [0; 32];
    match name.len() {
        ..=32 => copy(&mut field, name.as_bytes()),
        _ => copy(&mut field, &Sha256::digest(name)),
    }
    field
}

/// The file for an image that has every opcode, and numbers its primitives as `imports` does.
pub fn pack(image: &Image, imports: &[Import], terms: &Terms) -> Vec<u8> {
    let mut file = vec![0; HEADER_BYTES];
    for import in imports {
        let name = bytes::first(import.name, u8::MAX.into());
        file.extend(import.id.to_le_bytes());
        file.push(name.len() as u8);
        file.extend(name);
    }
    let (relocations_at, mut end) = (file.len(), 0);
    for relocation in &image.relocations {
        let (gap, skip) = (relocation.at - end, u32::from(SKIP));
        file.resize(file.len() + (gap / skip) as usize, SKIP);
        file.push((gap % skip) as u8 | u8::from(relocation.region == Region::Ram) << 7);
        end = relocation.at + 4;
    }
    let image_at = file.len().next_multiple_of(UNIT);
    file.resize(image_at, SKIP);
    file.extend(&image.bytes);

    copy(&mut file, START);
    for (number, value) in [
        (Number::InstructionSet, terms.instruction_set),
        (Number::TrialMs, terms.trial_ms),
        (Number::RelocationsAt, relocations_at as u32),
        (Number::ImageAt, image_at as u32),
        (Number::Length, file.len() as u32),
        (Number::StaticsBytes, image.statics_bytes()),
        (Number::LeastArenaBytes, image.least_arena_bytes()),
    ] {
        copy(&mut file[number as usize..], &value.to_le_bytes());
    }
    copy(&mut file[at::SEQUENCE..], &terms.sequence.to_le_bytes());
    copy(&mut file[at::APPLICATION..], &terms.application);
    seal(&mut file, terms.key);
    file
}

/// Fills in the digest, and signs.
pub(super) fn seal(file: &mut [u8], key: Option<&KeyPair>) {
    let digest = Sha256::digest(&file[HEADER_BYTES..]);
    copy(&mut file[at::DIGEST..], &digest);
    if let Some(key) = key {
        copy(&mut file[at::SIGNER..at::APPLICATION], &*key.pk);
        let signature = key.sk.sign(&file[..at::SIGNATURE], None);
        copy(&mut file[at::SIGNATURE..], &*signature);
    }
}

/// Whether a file that is not linked has the digest that its header states.
pub fn is_intact(file: File) -> bool {
    Sha256::digest(&file.bytes()[HEADER_BYTES..])[..] == file.header().digest()[..]
}

/// The file as a slot would hold it.
pub fn linked(file: File, bases: Bases) -> Vec<u8> {
    let mut bytes = file.bytes().to_vec();
    file.link(bases, &mut Cursor::default(), 0, &mut bytes);
    bytes
}
