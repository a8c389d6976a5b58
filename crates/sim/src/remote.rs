//! A board that a stock OCaml program drives from another process, over standard input and output.
//!
//! The board runs a relay, which makes the calls that it is sent. What the host wants of the board's
//! surroundings is done here instead. A frame is a letter, a length of four bytes with the highest
//! first, and so many bytes. `riot_host.ml`, in the command's crate, is the other end.
//!
//! The host's letters are in `converse`. The board answers with `D` and data, `M` and a question for a
//! model, `R` after a reset, or `E` and why its run has ended.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};

use ocaml_riot_bindings::restart::{crash::Report, reset::Reason};
use ocaml_riot_vm::{Result, Value, Vm};

use crate::script::Reader;
use crate::world::{Halt, World};

/// What the board knows of its host.
#[derive(Default)]
pub(crate) struct Session {
    /// A call that the relay has not found room for yet.
    call: Option<Vec<u8>>,
    /// The host waits for an answer.
    is_awaited: bool,
    script: Reader,
    /// The names of the devices that the host plays, such as `uart 1`.
    models: BTreeSet<String>,
}

pub fn send(letter: u8, bytes: &[u8]) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(&[&[letter][..], &(bytes.len() as u32).to_be_bytes(), bytes].concat())?;
    output.flush()
}

pub fn receive() -> io::Result<(u8, Vec<u8>)> {
    let (mut input, mut header) = (io::stdin().lock(), [0; 5]);
    input.read_exact(&mut header)?;
    let [letter, length @ ..] = header;
    let mut bytes = Vec::new();
    input
        .take(u32::from_be_bytes(length).into())
        .read_to_end(&mut bytes)?;
    Ok((letter, bytes))
}

fn or_halt<T>(result: io::Result<T>) -> T {
    result.unwrap_or_else(|error| Halt::Failed(error).now())
}

impl World<'_> {
    /// Does what the host says, until it sends data: a call, or a model's answer.
    fn converse(&mut self) -> Vec<u8> {
        loop {
            let (letter, bytes) = or_halt(receive());
            self.session.is_awaited = true;
            let text = String::from_utf8_lossy(&bytes);
            let mut answer = String::new();
            match letter {
                b'D' => return bytes,
                b'N' => Halt::End.now(),
                b'O' => {
                    self.stop_watchdog();
                    *self.state() = Report::default();
                    self.reset(Reason::PowerOn, format_args!("the power is cut"))
                }
                b'P' => match self.session.script.read(&text) {
                    Ok(script) => self.play(script),
                    Err(error) => answer = error.to_string(),
                },
                b'M' => _ = self.session.models.insert(text.into()),
                b'L' => self.quiet = bytes.is_empty(),
                b'C' => self.loopback.coap_port = text.parse().unwrap_or_default(),
                b'T' => answer = self.now.to_string(),
                b'W' => answer = self.waveform.changes_of(&text),
                _ => Halt::Failed(io::Error::other("the host library is of another version")).now(),
            }
            or_halt(send(b'D', answer.as_bytes()));
        }
    }

    /// The answer of the host's model of a device, if it has one. It is told `detail` and `bytes`.
    pub fn ask_model(&mut self, device: &str, detail: usize, bytes: &[u8]) -> Option<Vec<u8>> {
        self.session.models.get(device)?;
        let heading = format!("{device}:{detail}:");
        or_halt(send(b'M', &[heading.as_bytes(), bytes].concat()));
        Some(self.converse())
    }
}

pub trait Hosted {
    /// The host's next call. It is the same until [`Self::take_call`].
    fn call(&mut self) -> &[u8];
    fn take_call(&mut self);
    fn reply(&mut self, bytes: &[u8]);
}

impl Hosted for &mut World<'_> {
    fn call(&mut self) -> &[u8] {
        if self.session.call.is_none() {
            self.waveform.is_kept = true;
            // The relay answers each call before it asks for the next, unless it has started anew.
            if std::mem::take(&mut self.session.is_awaited) {
                or_halt(send(b'R', &[]));
            }
            self.session.call = Some(self.converse());
        }
        self.session.call.as_deref().unwrap_or_default()
    }

    fn take_call(&mut self) {
        self.session.call = None;
        // The relay's own work takes none of the board's time.
        self.chip.busy_instructions = 0;
    }

    fn reply(&mut self, bytes: &[u8]) {
        self.session.is_awaited = false;
        or_halt(send(b'D', bytes));
    }
}

fn next_call<B: Hosted>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
    let (runtime, board) = vm.split();
    let call = runtime.string(board.call())?;
    board.take_call();
    Ok(call)
}

fn reply<B: Hosted>(vm: &mut Vm<B>, bytes: Value) {
    let memory = vm.memory();
    vm.board.reply(memory.bytes(bytes));
}

ocaml_riot_vm::primitives! {
    for Hosted;
    next_call(Unit) -> String, World = "relay_next_call";
    reply(Read) -> Unit, World = "relay_reply";
}
