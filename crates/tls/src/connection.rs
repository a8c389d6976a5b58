//! The life of one connection, as a future that ends with its last status.

use alloc::{boxed::Box, rc::Rc, string::String, vec::Vec};
use core::cell::Cell;
use core::convert::Infallible;
use core::pin::Pin;

use embassy_futures::select::{Either, select};
use embedded_io_async::Write;
use embedded_tls::{
    Certificate, CertificateRef, CertificateVerifyRef, CryptoProvider, CryptoRngCore,
    SignatureScheme, TlsConfig, TlsConnection, TlsContext, TlsError, TlsReader, TlsVerifier,
    TlsWriter,
};
use ocaml_riot_bindings::tls::Status;
use p256::ecdsa::signature::{SignerMut, digest::Digest};
use rustls_pki_types::ServerName;

use crate::certificates::{Judge, Server};
use crate::guard::{Position, Suite, Wire};
use crate::has_room;
use crate::identity::Identity;
use crate::pipe::{self, Pipe};

/// A server may send records this long, whatever it is asked.
const LONGEST_RECORD: usize = (1 << 14) + 256;
/// Room for the client's hello, or for a pipe's bytes as a record. A certificate adds to it.
const LONGEST_SENT: usize = 768;

#[derive(Default)]
pub struct Shared {
    pub from_network: Pipe,
    pub to_network: Pipe,
    pub from_program: Pipe,
    pub to_program: Pipe,
    pub position: Cell<Position>,
    pub is_open: Cell<bool>,
    pub is_finished: Cell<bool>,
}

/// What is settled before the handshake. The boxed traits keep their code out of a firmware
/// that never makes them.
pub struct Plan {
    host: String,
    now: Option<u64>,
    random: fn(&mut [u8]),
    pub authorities: Option<Box<dyn Judge>>,
    pub identity: Option<Identity>,
    /// Its identity, and the key.
    pub shared_key: Option<(Vec<u8>, Vec<u8>)>,
}

impl Plan {
    pub fn new(host: String, now: Option<u64>, random: fn(&mut [u8])) -> Self {
        Self {
            host,
            now,
            random,
            authorities: None,
            identity: None,
            shared_key: None,
        }
    }
}

/// How far the server has shown who it is. The library would let it skip either step.
enum Proof {
    Awaited,
    /// Its certificate is good. With it is the hash of the handshake so far, which it must sign.
    Certified(Vec<u8>, [u8; 32]),
    Complete,
    Failed(Status),
}

struct Handshake<'a> {
    plan: &'a Plan,
    proof: Proof,
}

impl Handshake<'_> {
    fn conclude(&mut self, step: Result<Proof, Status>) -> Result<(), TlsError> {
        self.proof = step.unwrap_or_else(Proof::Failed);
        match self.proof {
            Proof::Failed(_) => Err(TlsError::InvalidCertificate),
            _ => Ok(()),
        }
    }

    fn judge(&self) -> Result<&dyn Judge, Status> {
        let judge = self.plan.authorities.as_deref().ok_or(Status::Untrusted)?;
        has_room(judge.room())
            .then_some(judge)
            .ok_or(Status::NoMemory)
    }

    fn certify(&self, hash: [u8; 32], chain: &CertificateRef) -> Result<Proof, Status> {
        let Proof::Awaited = self.proof else {
            return Err(Status::Malformed);
        };
        let (name, now) = (&*self.plan.host, self.plan.now);
        let certificate = self.judge()?.check_chain(chain, Server { name, now })?;
        Ok(Proof::Certified(certificate, hash))
    }

    fn prove(&self, signed: &CertificateVerifyRef) -> Result<Proof, Status> {
        let Proof::Certified(certificate, hash) = &self.proof else {
            return Err(Status::Malformed);
        };
        // RFC 8446, section 4.4.3.
        let context = b"TLS 1.3, server CertificateVerify\0";
        let message = [&[b' '; 64][..], context, hash].concat();
        (self.judge()?).check_signature(certificate, &message, signed)?;
        Ok(Proof::Complete)
    }
}

impl TlsVerifier<Suite> for Handshake<'_> {
    /// The name is the plan's, and is always checked.
    fn set_hostname_verification(&mut self, _: &str) -> Result<(), TlsError> {
        Ok(())
    }

    fn verify_certificate(
        &mut self,
        so_far: &embedded_tls::Sha256,
        chain: CertificateRef,
    ) -> Result<(), TlsError> {
        self.conclude(self.certify(so_far.clone().finalize().into(), &chain))
    }

    fn verify_signature(&mut self, signed: CertificateVerifyRef) -> Result<(), TlsError> {
        self.conclude(self.prove(&signed))
    }
}

impl CryptoProvider for Handshake<'_> {
    type CipherSuite = Suite;
    type Signature = p256::ecdsa::DerSignature;

    fn rng(&mut self) -> impl CryptoRngCore {
        Random(self.plan.random)
    }

    fn verifier(&mut self) -> Result<&mut impl TlsVerifier<Suite>, TlsError> {
        Ok(self)
    }

    fn signer(&mut self) -> Result<(impl SignerMut<Self::Signature>, SignatureScheme), TlsError> {
        let identity = self.plan.identity.as_ref();
        let identity = identity.ok_or(TlsError::InvalidPrivateKey)?;
        Ok((identity, SignatureScheme::EcdsaSecp256r1Sha256))
    }

    /// A stranger is not told who the client is.
    fn client_cert(&mut self) -> Option<Certificate<impl AsRef<[u8]>>> {
        let identity = self.plan.identity.as_ref();
        let identity = identity.filter(|_| matches!(self.proof, Proof::Complete))?;
        Some(Certificate::X509(&identity.certificate))
    }
}

struct Random(fn(&mut [u8]));

impl rand_core::CryptoRng for Random {}

impl rand_core::RngCore for Random {
    fn next_u32(&mut self) -> u32 {
        rand_core::impls::next_u32_via_fill(self)
    }

    fn next_u64(&mut self) -> u64 {
        rand_core::impls::next_u64_via_fill(self)
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        self.0(bytes);
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand_core::Error> {
        self.fill_bytes(bytes);
        Ok(())
    }
}

fn status_of(error: TlsError) -> Status {
    match error {
        TlsError::ConnectionClosed => Status::Ended,
        // The second is all that the library says of an alert after the handshake.
        TlsError::HandshakeAborted(..) | TlsError::InternalError => Status::Rejected,
        _ => Status::Malformed,
    }
}

type Connection<'a> = TlsConnection<'a, Wire<'a>, Suite>;

async fn greet(connection: &mut Connection<'_>, plan: &Plan) -> Result<(), Status> {
    let mut config = TlsConfig::new().enable_rsa_signatures();
    // The hello may name a host, but not an address.
    if let Ok(ServerName::DnsName(_)) = ServerName::try_from(&*plan.host) {
        config = config.with_server_name(plan.host.trim_end_matches('.'));
    }
    if let Some((identity, key)) = &plan.shared_key {
        config = config.with_psk(key, &[identity]);
    }
    let proof = Proof::Awaited;
    let mut handshake = Handshake { plan, proof };
    let outcome = (connection.open(TlsContext::new(&config, &mut handshake))).await;
    match (outcome, handshake.proof) {
        (_, Proof::Failed(status)) => Err(status),
        // A shared key is part of every key of the session, so only its owners can decrypt.
        (Err(TlsError::CryptoError), _) if plan.shared_key.is_some() => Err(Status::Untrusted),
        (Err(error), _) => Err(status_of(error)),
        (Ok(()), Proof::Complete) => Ok(()),
        (Ok(()), _) if plan.shared_key.is_some() => Ok(()),
        (Ok(()), _) => Err(Status::Untrusted),
    }
}

async fn receive(
    mut reader: TlsReader<'_, Wire<'_>, Suite>,
    to: &Pipe,
) -> Result<Infallible, TlsError> {
    loop {
        let mut text = reader.read_buffered().await?;
        let count = to.write(text.peek_all()).await;
        text.pop(count);
    }
}

/// Ends when the program has finished, and all its bytes are on their way.
async fn send(mut writer: TlsWriter<'_, Wire<'_>, Suite>, shared: &Shared) -> Result<(), TlsError> {
    let mut text = [0; pipe::CAPACITY];
    loop {
        pipe::until(|| !shared.from_program.is_empty() || shared.is_finished.get()).await;
        match shared.from_program.take(&mut text) {
            0 => return Ok(()),
            count => writer.write_all(&text[..count]).await?,
        }
        writer.flush().await?;
    }
}

async fn run(plan: Box<Plan>, shared: Rc<Shared>, mut buffer: Vec<u8>) -> Status {
    let (received, sent) = buffer.split_at_mut(LONGEST_RECORD);
    let mut connection = Connection::new(Wire(&shared), received, sent);
    if let Err(status) = greet(&mut connection, &plan).await {
        return status;
    }
    drop(plan);
    shared.is_open.set(true);
    let (reader, writer) = connection.split();
    match select(send(writer, &shared), receive(reader, &shared.to_program)).await {
        Either::First(Ok(())) => {
            _ = connection.close().await;
            Status::Ended
        }
        Either::First(Err(error)) | Either::Second(Err(error)) => status_of(error),
    }
}

/// `None` if there is no room for it.
#[inline(never)]
pub fn start(plan: Box<Plan>, shared: Rc<Shared>) -> Option<Pin<Box<dyn Future<Output = Status>>>> {
    let certificate = plan.identity.as_ref().map_or(0, |it| it.certificate.len());
    let length = LONGEST_RECORD + LONGEST_SENT + certificate;
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(length).ok()?;
    buffer.resize(length, 0);
    boxed(|| run(plan, shared, buffer))
}

fn boxed<F: Future + 'static>(
    make: impl FnOnce() -> F,
) -> Option<Pin<Box<dyn Future<Output = F::Output>>>> {
    has_room(size_of::<F>()).then(|| Box::pin(make()) as _)
}
