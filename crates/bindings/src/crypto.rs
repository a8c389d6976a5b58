//! `Riot.Crypto`, on the crates of RustCrypto. It asks nothing of the board.
//!
//! The library has checked the lengths of keys and nonces, and copied the text that is changed in place.

use chacha20poly1305::{AeadInOut, ChaCha20Poly1305};
use ctutils::CtEq;
use hmac::{Hmac, KeyInit, Mac};
pub use ocaml_riot_vm::System;
use ocaml_riot_vm::{Result, Runtime, Service, Stop, Value};
use sha2::digest::common::hazmat::SerializableState;
use sha2::{Digest, Sha256};

use crate::slice;

/// The build gives a program that has it more C stack.
pub const SERVICE: Service = Service::named("crypto");

const TAG_BYTES: usize = 16;

fn misuse(runtime: &mut Runtime) -> Stop {
    runtime.invalid_argument("Riot.Crypto")
}

/// A hash in progress is a string. The empty one stands for a hash of nothing yet.
fn resume(runtime: &mut Runtime, state: Value) -> Result<Sha256> {
    let hash = match runtime.bytes(state) {
        [] => Some(Sha256::new()),
        saved => (saved.try_into().ok()).and_then(|saved| Sha256::deserialize(saved).ok()),
    };
    hash.ok_or_else(|| misuse(runtime))
}

fn feed(runtime: &mut Runtime, state: Value, bytes: Value, at: i32, len: i32) -> Result<Value> {
    let (mut hash, memory) = (resume(runtime, state)?, runtime.memory());
    Digest::update(&mut hash, slice::source(runtime, &memory, bytes, at, len)?);
    runtime.string(&hash.serialize())
}

fn finish(runtime: &mut Runtime, state: Value) -> Result<Value> {
    let digest = resume(runtime, state)?.finalize();
    runtime.string(&digest)
}

fn authenticate(runtime: &mut Runtime, key: Value, message: Value) -> Result<Value> {
    let mac = Hmac::<Sha256>::new_from_slice(runtime.bytes(key));
    let mut mac = mac.map_err(|_| misuse(runtime))?;
    Mac::update(&mut mac, runtime.bytes(message));
    runtime.string(&mac.finalize().into_bytes())
}

fn equal(runtime: &mut Runtime, a: Value, b: Value) -> bool {
    runtime.bytes(a).ct_eq(runtime.bytes(b)).to_bool()
}

/// Encrypts all but the end of `text` in place, and writes the tag there.
fn seal(runtime: &mut Runtime, key: Value, nonce: Value, data: Value, text: Value) -> Result<()> {
    let memory = runtime.memory();
    let sealed = || {
        let cipher = ChaCha20Poly1305::new_from_slice(memory.bytes(key)).ok()?;
        let nonce = memory.bytes(nonce).try_into().ok()?;
        (![key, data].contains(&text)).then_some(())?;
        // SAFETY: it is none of the other strings: the nonce is too short to have room for a tag.
        let text = unsafe { memory.bytes_mut(text) };
        let (text, end) = text.split_last_chunk_mut::<TAG_BYTES>()?;
        let tag = cipher.encrypt_inout_detached(nonce, memory.bytes(data), text.into());
        *end = tag.ok()?.into();
        Some(())
    };
    sealed().ok_or_else(|| misuse(runtime))
}

/// Tells whether `tag` is that of `text`, which is then decrypted in place.
fn unseal(
    runtime: &mut Runtime,
    key: Value,
    nonce: Value,
    data: Value,
    text: Value,
    tag: Value,
) -> Result<bool> {
    let memory = runtime.memory();
    let opened = || {
        let cipher = ChaCha20Poly1305::new_from_slice(memory.bytes(key)).ok()?;
        // The optimiser may share empty strings, which have no bytes to alias.
        let is_apart = memory.bytes(text).is_empty() || ![key, nonce, data, tag].contains(&text);
        // SAFETY: it shares no byte with the other strings.
        let text = is_apart.then(|| unsafe { memory.bytes_mut(text) })?;
        let nonce = memory.bytes(nonce).try_into().ok()?;
        let (data, tag) = (memory.bytes(data), memory.bytes(tag).try_into().ok()?);
        let outcome = cipher.decrypt_inout_detached(nonce, data, text.into(), tag);
        Some(outcome.is_ok())
    };
    opened().ok_or_else(|| misuse(runtime))
}

ocaml_riot_vm::primitives! {
    for System, needs SERVICE;
    feed(Read, Read, Int, Int) -> String, World = "riot_sha256_feed";
    finish(Read) -> String, World = "riot_sha256_finish";
    authenticate(Read, Read) -> String, World = "riot_hmac_sha256";
    equal(Read, Read) -> Bool, World = "riot_crypto_equal";
    seal(Read, Read, Read, Write) -> Unit, World = "riot_aead_seal";
    unseal(Read, Read, Read, Write, Read) -> Bool, World = "riot_aead_unseal";
}
