//! The client's own certificate, and its key on the curve P-256.

use alloc::{boxed::Box, vec::Vec};

use p256::SecretKey;
use p256::ecdsa::signature::{Error, Signer};
use p256::ecdsa::{DerSignature, SigningKey};
use p256::pkcs8::DecodePrivateKey;
use rustls_pki_types::pem::PemObject;
use rustls_pki_types::{CertificateDer, PrivateKeyDer};

use crate::certificates::without_mark;

pub struct Identity {
    pub certificate: Vec<u8>,
    key: Box<dyn Signer<DerSignature>>,
}

impl Identity {
    /// Both are PEM. `None` unless there is one certificate, and it has the key's public half.
    pub fn read(certificate: &[u8], key: &[u8]) -> Option<Self> {
        let mut certificates = CertificateDer::pem_slice_iter(without_mark(certificate));
        let (Some(Ok(certificate)), None) = (certificates.next(), certificates.next()) else {
            return None;
        };
        let key = SigningKey::from(
            match PrivateKeyDer::from_pem_slice(without_mark(key)).ok()? {
                PrivateKeyDer::Pkcs8(der) => {
                    SecretKey::from_pkcs8_der(der.secret_pkcs8_der()).ok()?
                }
                PrivateKeyDer::Sec1(der) => SecretKey::from_sec1_der(der.secret_sec1_der()).ok()?,
                _ => return None,
            },
        );
        let public = key.verifying_key().to_encoded_point(false);
        let described = webpki::anchor_from_trusted_cert(&certificate).ok()?;
        (described
            .subject_public_key_info
            .ends_with(public.as_bytes()))
        .then(|| Self {
            certificate: certificate.to_vec(),
            key: Box::new(key),
        })
    }
}

impl Signer<DerSignature> for &Identity {
    fn try_sign(&self, message: &[u8]) -> Result<DerSignature, Error> {
        self.key.try_sign(message)
    }
}
