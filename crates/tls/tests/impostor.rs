//! A server that has done the key exchange, as anyone can, and then breaks the rules.
//!
//! `tests/servers` has the honest servers. The certificates here are on P-256 and for `localhost`,
//! and the server's key has been thrown away.

use aes_gcm::aead::{AeadInPlace, KeyInit};
use embedded_tls::Sha256;
use ocaml_riot_bindings::tls::{Session as _, Side, Status};
use ocaml_riot_tls::Session;
use p256::ecdsa::signature::digest::Digest;
use p256::elliptic_curve::sec1::ToEncodedPoint;
use rustls_pki_types::{CertificateDer, pem::PemObject};

type Hkdf = hkdf::Hkdf<Sha256>;

const KEY: [u8; 16] = [7; 16];
const HANDSHAKE: u8 = 22;

fn counted(width: usize, body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_be_bytes()[4 - width..], body].concat()
}

fn message(kind: u8, body: &[u8]) -> Vec<u8> {
    [vec![kind], counted(3, body)].concat()
}

fn record(kind: u8, body: &[u8]) -> Vec<u8> {
    [vec![kind, 3, 3], counted(2, body)].concat()
}

/// RFC 8446, section 7.1.
fn expand<const N: usize>(secret: &[u8], label: &str, context: &[u8]) -> [u8; N] {
    let label = counted(1, format!("tls13 {label}").as_bytes());
    let (info, mut output) = (
        [vec![0, N as u8], label, counted(1, context)].concat(),
        [0; N],
    );
    Hkdf::from_prk(secret)
        .unwrap()
        .expand(&info, &mut output)
        .unwrap();
    output
}

fn extract(salt: &[u8], input: &[u8]) -> [u8; 32] {
    Hkdf::extract(Some(salt), input).0.into()
}

fn next_secret(secret: &[u8], input: &[u8]) -> [u8; 32] {
    extract(&expand::<32>(secret, "derived", &Sha256::digest([])), input)
}

/// A client that has said hello, and what it said.
fn client(has_key: bool) -> (Session, Vec<u8>) {
    let mut client = Session::new(b"localhost", None, fastrand::fill).unwrap();
    assert!(match has_key {
        true => client.share_key(b"node", &KEY),
        false => client.trust(include_bytes!("authority.pem")),
    });
    client.advance();
    let mut hello = [0; 512];
    let length = client.take(Side::Network, &mut hello);
    (client, hello[5..length].into())
}

fn feed(client: &mut Session, mut bytes: &[u8]) -> Status {
    loop {
        bytes = &bytes[client.put(Side::Network, bytes)..];
        let status = client.advance();
        client.take(Side::Network, &mut [0; 512]);
        if bytes.is_empty() || !matches!(status, Status::Greeting | Status::Open) {
            return status;
        }
    }
}

/// Its secret is 1, so its share is the curve's generator, and the client's share the shared point.
fn hello() -> Vec<u8> {
    let share = p256::AffinePoint::GENERATOR.to_encoded_point(false);
    let extensions = [
        &[0, 43, 0, 2, 3, 4, 0, 51, 0, 69, 0, 23, 0, 65],
        share.as_bytes(),
    ]
    .concat();
    message(
        2,
        &[&[3; 34][..], &[0, 0x13, 1, 0], &counted(2, &extensions)].concat(),
    )
}

struct Server {
    client: Session,
    transcript: Vec<u8>,
    handshake_secret: [u8; 32],
    traffic_secret: [u8; 32],
    sent: u8,
}

impl Server {
    fn new(has_key: bool) -> Self {
        Self::facing(client(has_key), has_key)
    }

    fn facing((mut client, theirs): (Session, Vec<u8>), has_key: bool) -> Self {
        let share = theirs.windows(5).position(|it| it == [0, 23, 0, 65, 4]);
        let early = extract(&[], if has_key { &KEY } else { &[0; 32] });
        let handshake_secret = next_secret(&early, &theirs[share.unwrap() + 5..][..32]);
        assert_eq!(
            feed(&mut client, &record(HANDSHAKE, &hello())),
            Status::Greeting
        );
        let transcript = [theirs, hello()].concat();
        let traffic_secret = expand(
            &handshake_secret,
            "s hs traffic",
            &Sha256::digest(&transcript),
        );
        Self {
            client,
            transcript,
            handshake_secret,
            traffic_secret,
            sent: 0,
        }
    }

    fn encrypted(&mut self, msg: &[u8]) -> Status {
        let key: [u8; 16] = expand(&self.traffic_secret, "key", &[]);
        let mut nonce: [u8; 12] = expand(&self.traffic_secret, "iv", &[]);
        nonce[11] ^= self.sent;
        self.sent += 1;
        let aad = &record(23, &vec![0; msg.len() + 16])[..5];
        let (cipher, mut text) = (aes_gcm::Aes128Gcm::new(&key.into()), msg.to_vec());
        let tag = cipher.encrypt_in_place_detached(&nonce.into(), aad, &mut text);
        text.extend(tag.unwrap());
        feed(&mut self.client, &record(23, &text))
    }

    fn say(&mut self, message: &[u8]) -> Status {
        self.transcript.extend(message);
        self.encrypted(&[message, &[HANDSHAKE]].concat())
    }

    fn finish(&mut self) -> Status {
        let key: [u8; 32] = expand(&self.traffic_secret, "finished", &[]);
        // Extracting is HMAC.
        let status = self.say(&message(
            20,
            &extract(&key, &Sha256::digest(&self.transcript)),
        ));
        let master = next_secret(&self.handshake_secret, &[0; 32]);
        self.traffic_secret = expand(&master, "s ap traffic", &Sha256::digest(&self.transcript));
        self.sent = 0;
        status
    }

    fn open() -> Self {
        let mut server = Self::new(true);
        assert_eq!(server.finish(), Status::Open);
        server
    }
}

fn certificate() -> Vec<u8> {
    let der = CertificateDer::from_pem_slice(include_bytes!("server.pem")).unwrap();
    message(
        11,
        &[
            vec![0],
            counted(3, &[counted(3, &der), vec![0, 0]].concat()),
        ]
        .concat(),
    )
}

fn signature() -> Vec<u8> {
    message(15, &[4, 3, 0, 8, 0x30, 6, 2, 1, 1, 2, 1, 1])
}

#[test]
fn a_server_must_show_a_certificate_and_sign_with_its_key() {
    assert_eq!(Server::new(false).finish(), Status::Untrusted);
    assert_eq!(Server::new(false).say(&signature()), Status::Malformed);
    assert_eq!(
        Server::new(false).say(&message(11, &[0; 4])),
        Status::Untrusted
    );
    let certified = || {
        let mut server = Server::new(false);
        assert_eq!(server.say(&certificate()), Status::Greeting);
        server
    };
    assert_eq!(certified().finish(), Status::Untrusted);
    assert_eq!(certified().say(&signature()), Status::Untrusted);
}

#[test]
fn a_server_cannot_pass_over_the_shared_key() {
    let status = Server::facing(client(true), false).finish();
    assert_eq!(status, Status::Untrusted);
}

#[test]
fn what_the_library_lacks_is_an_error() {
    // A request to retry names a group, and has no share.
    let extensions = counted(2, &[0, 43, 0, 2, 3, 4, 0, 51, 0, 2, 0, 23]);
    let retry = message(2, &[&[3; 34][..], &[0, 0x13, 1, 0], &extensions].concat());
    let status = feed(&mut client(false).0, &record(HANDSHAKE, &retry));
    assert_eq!(status, Status::Malformed);
    let half = &certificate()[..200];
    assert_eq!(Server::new(false).say(half), Status::Malformed);
    let key_update = message(24, &[0]);
    assert_eq!(Server::open().say(&key_update), Status::Malformed);

    // Behind a ticket it goes unseen, until a record comes under the new key.
    let mut server = Server::open();
    server.say(&[message(4, &[]), key_update].concat());
    server.traffic_secret = expand(&server.traffic_secret, "traffic upd", &[]);
    server.sent = 0;
    assert_eq!(server.encrypted(b"text\x17"), Status::Malformed);
}

#[test]
fn plain_and_empty_records_are_refused() {
    for server in [|| Server::new(false), Server::open] {
        for plain in [record(HANDSHAKE, &message(8, &[0, 0])), record(21, &[1, 0])] {
            assert_eq!(feed(&mut server().client, &plain), Status::Malformed);
        }
        assert_eq!(server().encrypted(&[]), Status::Malformed);
    }
}

#[test]
fn only_tickets_may_follow_the_handshake() {
    let mut server = Server::open();
    assert_eq!(
        server.say(&[message(4, &[]), signature()].concat()),
        Status::Open
    );
    assert_eq!(server.encrypted(b"text\x17\0\0"), Status::Open);
    assert_eq!(server.client.take(Side::Program, &mut [0; 9]), 4);
    assert_eq!(server.say(&signature()), Status::Malformed);
    assert_eq!(Server::open().encrypted(&[1, 0, 21]), Status::Ended);
}

#[test]
fn damaged_messages_neither_open_a_session_nor_panic() {
    fastrand::seed(1);
    let damaged = |mut bytes: Vec<u8>| {
        for _ in 0..fastrand::u8(1..4) {
            let at = fastrand::usize(..bytes.len()) >> fastrand::u8(..4);
            bytes[at] = fastrand::u8(..) >> fastrand::u8(..8);
        }
        bytes
    };
    let request = message(13, &[0, 0, 8, 0, 13, 0, 4, 0, 2, 4, 3]);
    let extensions = message(8, &[0, 12, 0, 0, 0, 0, 0, 10, 0, 4, 0, 2, 0, 23]);
    for _ in 0..100 {
        let first = damaged(record(HANDSHAKE, &hello()));
        assert_ne!(feed(&mut client(false).0, &first), Status::Open);
        for sound in [extensions.clone(), request.clone(), certificate()] {
            let mut server = Server::new(false);
            server.say(&damaged(sound));
            assert_ne!(server.finish(), Status::Open);
        }
    }
}
