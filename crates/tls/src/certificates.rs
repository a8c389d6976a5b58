//! Whether a server's certificate is good: its chain, its purpose, its dates and its name.
//!
//! The verifiers of `embedded-tls` are not used. One lets any certificate sign others, and the
//! other needs `ring` and knows no intermediate authority.

use alloc::{boxed::Box, vec::Vec};
use core::time::Duration;

use embedded_tls::{CertificateEntryRef, CertificateRef, CertificateVerifyRef};
use ocaml_riot_bindings::tls::Status;
use ocaml_riot_bindings::wall::ALREADY_PAST;
use rustls_pki_types::pem::PemObject;
use rustls_pki_types::{CertificateDer, ServerName, TrustAnchor, UnixTime};
use webpki::{EndEntityCert, Error, KeyUsage, anchor_from_trusted_cert};

use crate::algorithms::Choice;

/// The most certificates that a server may send. Each may cost a signature's check and C stack.
const LONGEST_CHAIN: usize = 4;

pub struct Server<'a> {
    pub name: &'a str,
    /// Unix time in seconds, if it is known.
    pub now: Option<u64>,
}

pub trait Judge {
    /// The most bytes that a check allocates.
    fn room(&self) -> usize;

    /// Gives the server's own certificate.
    fn check_chain(&self, chain: &CertificateRef, server: Server) -> Result<Vec<u8>, Status>;

    fn check_signature(
        &self,
        certificate: &[u8],
        message: &[u8],
        signed: &CertificateVerifyRef,
    ) -> Result<(), Status>;
}

struct Authorities(Vec<CertificateDer<'static>>, Choice);

/// Editors on Windows put a mark at the start of a file.
pub fn without_mark(pem: &[u8]) -> &[u8] {
    pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem)
}

pub fn read_authorities(pem: &[u8], choice: Choice) -> Option<Box<dyn Judge>> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(without_mark(pem)).collect();
    let all = all.ok().filter(|all| !all.is_empty())?;
    let are_sound = all.iter().all(|it| anchor_from_trusted_cert(it).is_ok());
    are_sound.then(|| Box::new(Authorities(all, choice)) as _)
}

fn status_of(error: Error) -> Status {
    match error {
        Error::CertExpired { .. } | Error::CertNotValidYet { .. } | Error::InvalidCertValidity => {
            Status::Expired
        }
        Error::CertNotValidForName(_) => Status::WrongName,
        Error::UnsupportedCertVersion
        | Error::UnsupportedSignatureAlgorithmContext(_)
        | Error::UnsupportedSignatureAlgorithmForPublicKeyContext(_) => Status::Unsupported,
        _ => Status::Untrusted,
    }
}

impl Judge for Authorities {
    fn room(&self) -> usize {
        // A growing vector of anchors may need its old room and twice that.
        self.1.room + 3 * self.0.len() * size_of::<TrustAnchor>()
    }

    fn check_chain(&self, chain: &CertificateRef, server: Server) -> Result<Vec<u8>, Status> {
        let entries = chain.entries.iter().take(LONGEST_CHAIN);
        let chain: Vec<_> = entries
            .filter_map(|entry| match entry {
                CertificateEntryRef::X509(der) => Some(CertificateDer::from(*der)),
                CertificateEntryRef::RawPublicKey(_) => None,
            })
            .collect();
        let (own, others) = chain.split_first().ok_or(Status::Untrusted)?;
        let certificate = EndEntityCert::try_from(own).map_err(status_of)?;
        let anchors = self.0.iter().flat_map(anchor_from_trusted_cert);
        let anchors: Vec<_> = anchors.collect();

        // Without a clock, the chain must be good at some moment that may be the present.
        let seconds = server.now.unwrap_or(ALREADY_PAST as u64);
        let mut time = UnixTime::since_unix_epoch(Duration::from_secs(seconds));
        loop {
            let (all, usage) = (self.1.for_certificates, KeyUsage::server_auth());
            match certificate.verify_for_usage(all, &anchors, others, time, usage, None, None) {
                Ok(_) => break,
                Err(Error::CertNotValidYet { not_before, .. }) if server.now.is_none() => {
                    time = not_before
                }
                Err(error) => return Err(status_of(error)),
            }
        }

        let name = ServerName::try_from(server.name).map_err(|_| Status::WrongName)?;
        (certificate.verify_is_valid_for_subject_name(&name)).map_err(status_of)?;
        // A sound certificate may be longer than the room that was found.
        let mut copy = Vec::new();
        (copy.try_reserve_exact(own.len())).map_err(|_| Status::NoMemory)?;
        copy.extend_from_slice(own);
        Ok(copy)
    }

    fn check_signature(
        &self,
        certificate: &[u8],
        message: &[u8],
        signed: &CertificateVerifyRef,
    ) -> Result<(), Status> {
        let algorithm =
            (self.1.for_handshake)(signed.signature_scheme).ok_or(Status::Unsupported)?;
        let certificate = CertificateDer::from(certificate);
        EndEntityCert::try_from(&certificate)
            .and_then(|it| it.verify_signature(algorithm, message, signed.signature))
            .map_err(status_of)
    }
}
