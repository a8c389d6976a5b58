//! Sends an update to the resource of `Coap.updates`, as a PUT in blocks (RFC 7959).

use std::io::ErrorKind;
use std::net::{ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use coap_lite::option_value::OptionValueU32;
use coap_lite::{CoapOption, MessageClass, MessageType, Packet, RequestType, ResponseType};
use ocaml_riot_compiler::Compiled;
use ocaml_riot_update::file::File;

use super::advice;
use super::progress::Progress;

const PORT: u16 = 5683;
const PATH: &str = "update";
/// Blocks of 256 bytes, which are three frames of IEEE 802.15.4.
const SIZE_EXPONENT: u32 = 4;
const BLOCK_BYTES: usize = 16 << SIZE_EXPONENT;
/// A message is sent so often, with pauses that double from the first.
const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_secs(2);

pub struct Node {
    url: String,
    path: String,
    socket: UdpSocket,
    id: u16,
}

/// The host, the port and the path of a `coap://` address.
fn split(url: &str) -> Option<(&str, u16, &str)> {
    let rest = url.strip_prefix("coap://")?;
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let (host, port) = match authority.strip_prefix('[') {
        Some(bracketed) => bracketed.split_once(']')?,
        None => authority.split_at(authority.find(':').unwrap_or(authority.len())),
    };
    let port = match port {
        "" => PORT,
        _ => port.strip_prefix(':')?.parse().ok()?,
    };
    (!host.is_empty()).then_some((host, port, if path.is_empty() { PATH } else { path }))
}

impl Node {
    pub fn at(url: &str) -> Result<Self> {
        ensure!(
            !url.starts_with("coaps://"),
            "this command has no DTLS\nhelp: `ocaml-riot pack` the program, and PUT the file with libcoap's client"
        );
        let (host, port, path) = split(url).with_context(|| {
            format!("{url} is not understood\nhelp: write it as coap://[fe80::1%tap0]/update")
        })?;
        let connect = || {
            let address = (host, port)
                .to_socket_addrs()?
                .next()
                .context("it has no address")?;
            let socket = UdpSocket::bind(if address.is_ipv6() {
                "[::]:0"
            } else {
                "0.0.0.0:0"
            })?;
            socket.connect(address)?;
            anyhow::Ok(socket)
        };
        Ok(Self {
            url: url.into(),
            path: path.into(),
            socket: connect().with_context(|| format!("cannot reach {host}"))?,
            id: fastrand::u16(..),
        })
    }

    fn request(&mut self, method: RequestType) -> Packet {
        let mut request = Packet::new();
        self.id = self.id.wrapping_add(1);
        request.header.message_id = self.id;
        request.header.set_type(MessageType::Confirmable);
        request.header.code = MessageClass::Request(method);
        request.set_token(fastrand::u32(..).to_be_bytes().into());
        for segment in self.path.split('/') {
            request.add_option(CoapOption::UriPath, segment.into());
        }
        request
    }

    /// The response to `request`, if one comes in time.
    fn await_response(&self, request: &Packet, pause: Duration) -> Result<Option<Packet>> {
        let (until, mut buffer) = (Instant::now() + pause, [0; 2048]);
        while let Some(left) = until
            .checked_duration_since(Instant::now())
            .filter(|it| !it.is_zero())
        {
            self.socket.set_read_timeout(Some(left))?;
            let length = match self.socket.recv(&mut buffer) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    continue;
                }
                received => received?,
            };
            let Ok(response) = Packet::from_bytes(&buffer[..length]) else {
                continue;
            };
            if response.get_token() == request.get_token() {
                // A proxy may answer apart from its acknowledgement.
                if response.header.get_type() == MessageType::Confirmable {
                    let [high, low] = response.header.message_id.to_be_bytes();
                    self.socket.send(&[0x60, 0, high, low])?;
                }
                return Ok(Some(response));
            }
        }
        Ok(None)
    }

    fn exchange(&self, request: &Packet) -> Result<Packet> {
        let exchange = || {
            for attempt in 0..ATTEMPTS {
                self.socket
                    .send(&request.to_bytes().ok().context("the path is too long")?)?;
                if let Some(response) =
                    self.await_response(request, FIRST_PAUSE * (1 << attempt))?
                {
                    return Ok(response);
                }
            }
            bail!("it does not answer")
        };
        exchange().with_context(|| format!("cannot reach {}", self.url))
    }

    fn runs(&mut self, sequence: u64) -> bool {
        let request = self.request(RequestType::Get);
        let start = format!("{sequence} ");
        (self.exchange(&request))
            .is_ok_and(|response| response.payload.starts_with(start.as_bytes()))
    }

    pub fn install(&mut self, file: File, compiled: Option<&Compiled>) -> Result<()> {
        let blocks = file.bytes().chunks(BLOCK_BYTES);
        let (last, mut progress) = (blocks.len() - 1, Progress::new(file.bytes().len()));
        for (number, block) in blocks.enumerate() {
            let mut request = self.request(RequestType::Put);
            let bits = (number as u32) << 4 | u32::from(number < last) << 3 | SIZE_EXPONENT;
            request.add_option_as(CoapOption::Block1, OptionValueU32(bits));
            request.payload = block.into();
            let response = self.exchange(&request)?;
            let body = String::from_utf8_lossy(&response.payload).replace(char::is_control, " ");
            match response.header.code {
                MessageClass::Response(ResponseType::Continue) if number < last => {}
                MessageClass::Response(ResponseType::Changed) if number == last => {}
                // The answer was lost, and the repetition has met the new program.
                MessageClass::Response(ResponseType::RequestEntityIncomplete)
                    if number == last && self.runs(file.header().sequence()) => {}
                MessageClass::Response(ResponseType::RequestEntityIncomplete) => {
                    bail!("the node has lost the transfer, perhaps to a reset\nhelp: try again")
                }
                MessageClass::Response(ResponseType::NotFound) => bail!(
                    "the node has no resource /{0}\nhelp: its program must serve `Coap.updates \"/{0}\"`",
                    self.path
                ),
                code => {
                    let name = body.strip_prefix("the firmware lacks ").unwrap_or_default();
                    match file.imports().find(|import| import.name == name.as_bytes()) {
                        Some(import) => return Err(advice::for_missing(&[import], compiled)),
                        None => bail!("the node refuses the update: {body} ({code})"),
                    }
                }
            }
            progress.advance(block.len());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn an_address_may_leave_out_its_port_and_its_path() {
        assert_eq!(
            split("coap://[fe80::1%tap0]"),
            Some(("fe80::1%tap0", 5683, "update"))
        );
        assert_eq!(split("coap://[::1]:7/a/b"), Some(("::1", 7, "a/b")));
        assert_eq!(split("coap://node:7/"), Some(("node", 7, "update")));
        for wrong in [
            "coap://",
            "coap://::1",
            "coap://[::1",
            "coap://[::1]7",
            "coap://node:x",
        ] {
            assert_eq!(split(wrong), None, "{wrong}");
        }
    }
}
