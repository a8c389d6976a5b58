//! The signatures that a server and its authorities may use, from RustCrypto's crates.

use embedded_tls::SignatureScheme;
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use rustls_pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};
use sha2::{Digest, Sha256, Sha384};

/// Takes a public key, a message and a signature.
type Check = fn(&[u8], &[u8], &[u8]) -> Option<()>;

/// The kind of key, the kind of signature, and how that is checked.
struct Algorithm(AlgorithmIdentifier, AlgorithmIdentifier, Check);

impl core::fmt::Debug for Algorithm {
    fn fmt(&self, _: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        Ok(())
    }
}

impl SignatureVerificationAlgorithm for Algorithm {
    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.0
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.1
    }

    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        self.2(key, message, signature).ok_or(InvalidSignature)
    }
}

macro_rules! ecdsa {
    ($curve:ident) => {
        fn $curve<Hash: Digest>(key: &[u8], message: &[u8], signature: &[u8]) -> Option<()> {
            let key = $curve::ecdsa::VerifyingKey::from_sec1_bytes(key).ok()?;
            let signature = $curve::ecdsa::Signature::from_der(signature).ok()?;
            key.verify_prehash(&Hash::digest(message), &signature).ok()
        }
    };
}

ecdsa!(p256);
ecdsa!(p384);

/// The crate needs atomics, which a Cortex-M0 lacks.
#[cfg(target_has_atomic = "ptr")]
mod with_rsa {
    use super::*;
    use rsa::pkcs1::DecodeRsaPublicKey;
    use rsa::traits::PublicKeyParts;
    use sha2::digest::{FixedOutputReset, const_oid::AssociatedOid};

    /// Keys of 2,048 to 4,096 bits. The limit on the text bounds what reading it allocates.
    fn read(key: &[u8]) -> Option<rsa::PublicKey> {
        (key.len() <= 540).then_some(())?;
        let key = rsa::PublicKey::from_pkcs1_der(key).ok()?;
        (256..=512).contains(&key.size()).then_some(key)
    }

    fn pkcs1<Hash: Digest + AssociatedOid>(
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Option<()> {
        let key = read(key).filter(|key| key.size() == signature.len())?;
        key.pkcs1v15_verify::<Hash>(message, signature).ok()
    }

    fn pss<Hash: Digest + FixedOutputReset>(
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Option<()> {
        let key = read(key).filter(|key| key.size() == signature.len())?;
        key.pss_verify::<Hash>(message, signature).ok()
    }

    const fn rsa(signature: AlgorithmIdentifier, check: Check) -> Algorithm {
        Algorithm(alg_id::RSA_ENCRYPTION, signature, check)
    }

    pub(super) const PKCS1_SHA256: Algorithm = rsa(alg_id::RSA_PKCS1_SHA256, pkcs1::<Sha256>);
    pub(super) const PKCS1_SHA384: Algorithm = rsa(alg_id::RSA_PKCS1_SHA384, pkcs1::<Sha384>);
    pub(super) const PKCS1_SHA512: Algorithm = rsa(alg_id::RSA_PKCS1_SHA512, pkcs1::<sha2::Sha512>);
    pub(super) const PSS_SHA256: Algorithm = rsa(alg_id::RSA_PSS_SHA256, pss::<Sha256>);
    pub(super) const PSS_SHA384: Algorithm = rsa(alg_id::RSA_PSS_SHA384, pss::<Sha384>);
    pub(super) const PSS_SHA512: Algorithm = rsa(alg_id::RSA_PSS_SHA512, pss::<sha2::Sha512>);
}

const P256_SHA256: Algorithm = Algorithm(alg_id::ECDSA_P256, alg_id::ECDSA_SHA256, p256::<Sha256>);
const P384_SHA384: Algorithm = Algorithm(alg_id::ECDSA_P384, alg_id::ECDSA_SHA384, p384::<Sha384>);

/// A choice of algorithms. A firmware has the code of those that its program chooses.
pub struct Choice {
    /// Bytes of the heap that are enough to check any signature. Only RSA needs many.
    pub room: usize,
    pub for_certificates: &'static [&'static dyn SignatureVerificationAlgorithm],
    pub for_handshake: fn(SignatureScheme) -> Option<&'static dyn SignatureVerificationAlgorithm>,
}

pub const EVERY: Choice = Choice {
    room: 15 << 10,
    for_certificates: ALL,
    for_handshake: of_handshake,
};

pub const ONLY_P256: Choice = Choice {
    room: 1 << 10,
    for_certificates: &[&P256_SHA256],
    for_handshake: |scheme| {
        matches!(scheme, SignatureScheme::EcdsaSecp256r1Sha256).then_some(&P256_SHA256)
    },
};

const ALL: &[&dyn SignatureVerificationAlgorithm] = &[
    &P256_SHA256,
    &P384_SHA384,
    &Algorithm(alg_id::ECDSA_P256, alg_id::ECDSA_SHA384, p256::<Sha384>),
    &Algorithm(alg_id::ECDSA_P384, alg_id::ECDSA_SHA256, p384::<Sha256>),
    #[cfg(target_has_atomic = "ptr")]
    &with_rsa::PKCS1_SHA256,
    #[cfg(target_has_atomic = "ptr")]
    &with_rsa::PKCS1_SHA384,
    #[cfg(target_has_atomic = "ptr")]
    &with_rsa::PKCS1_SHA512,
    #[cfg(target_has_atomic = "ptr")]
    &with_rsa::PSS_SHA256,
];

/// For the server's signature of the handshake, where TLS 1.3 allows fewer.
fn of_handshake(scheme: SignatureScheme) -> Option<&'static dyn SignatureVerificationAlgorithm> {
    Some(match scheme {
        SignatureScheme::EcdsaSecp256r1Sha256 => &P256_SHA256,
        SignatureScheme::EcdsaSecp384r1Sha384 => &P384_SHA384,
        #[cfg(target_has_atomic = "ptr")]
        SignatureScheme::RsaPssRsaeSha256 => &with_rsa::PSS_SHA256,
        #[cfg(target_has_atomic = "ptr")]
        SignatureScheme::RsaPssRsaeSha384 => &with_rsa::PSS_SHA384,
        #[cfg(target_has_atomic = "ptr")]
        SignatureScheme::RsaPssRsaeSha512 => &with_rsa::PSS_SHA512,
        _ => return None,
    })
}
