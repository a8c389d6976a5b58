//! Ed25519 keys, in the PEM files that OpenSSL writes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow};
use ocaml_riot_update::host::{KeyPair, PublicKey};

const MAKING: &str = "`openssl genpkey -algorithm ed25519 -out private.pem` makes a private key, \
                      and `openssl pkey -in private.pem -pubout -out public.pem` its public half";

fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(|cause| anyhow!("{cause}\nhelp: {MAKING}"));
    let bytes = bytes.with_context(|| format!("cannot read the key {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn misfit(path: &Path, text: &str, wanted: &str) -> Error {
    let flaw = match wanted {
        "private" if text.contains("ENCRYPTED PRIVATE KEY") => "has a passphrase".into(),
        "private" if text.contains("PUBLIC KEY") => "is a public key, which cannot sign".into(),
        "public" if text.contains("PRIVATE KEY") => {
            "is a private key, which has no place on a board".into()
        }
        _ => format!("is not a {wanted} key for Ed25519 in PEM"),
    };
    anyhow!("{} {flaw}\nhelp: {MAKING}", path.display())
}

pub fn private(path: &Path) -> Result<KeyPair> {
    let text = read(path)?;
    KeyPair::from_pem(&text).map_err(|_| misfit(path, &text, "private"))
}

/// Whether the file holds a key that could sign. An update is no text, whatever it holds.
pub fn is_private(path: &Path) -> bool {
    path.is_file() && fs::read_to_string(path).is_ok_and(|text| text.contains("PRIVATE KEY-----"))
}

pub fn public(path: &Path) -> Result<[u8; 32]> {
    let text = read(path)?;
    // Anyone could sign for a key of small order.
    let key = PublicKey::from_pem(&text).and_then(|key| key.validate().map(|()| *key));
    key.map_err(|_| misfit(path, &text, "public"))
}
