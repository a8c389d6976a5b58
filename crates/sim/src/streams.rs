//! The standard streams. Input is what the script types or, if it types nothing, the host's.

use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{collections::VecDeque, thread};

use ocaml_riot_bindings::console::Console;
use ocaml_riot_bindings::restart::crash::Report;
use ocaml_riot_bindings::standard_input::{StandardInput, report_lost};
use ocaml_riot_vm::{Files, Stream, System};

use crate::world::{Halt, World};

/// `STDIO_RX_BUFSIZE` on an nRF52840.
const TYPE_AHEAD: usize = 1024;

enum HostInput {
    /// A file or a pipe is all there from the start of virtual time, however long reading it takes.
    Direct(Box<dyn Read + Send>),
    /// In real time, or from a terminal, a thread reads, once the program has asked for input.
    Unopened(Box<dyn Read + Send>),
    Relayed(Receiver<io::Result<Vec<u8>>>),
    Ended,
}

pub(crate) struct Streams<'a> {
    input: HostInput,
    scripted: bool,
    unread: VecDeque<u8>,
    output: BufWriter<Box<dyn Write + 'a>>,
    error: Box<dyn Write + 'a>,
}

fn or_halt<T>(result: io::Result<T>) -> T {
    result.unwrap_or_else(|error| match error.kind() {
        ErrorKind::BrokenPipe => Halt::End.now(),
        _ => Halt::Failed(error).now(),
    })
}

/// What the host has next, which is nothing only at the end.
fn next_chunk(input: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut chunk = vec![0; 4096];
    let count = input.read(&mut chunk)?;
    chunk.truncate(count);
    Ok(chunk)
}

impl<'a> Streams<'a> {
    pub fn new(
        input: Option<Box<dyn Read + Send>>,
        output: Box<dyn Write + 'a>,
        error: Box<dyn Write + 'a>,
        comes_late: bool,
    ) -> Self {
        Self {
            scripted: input.is_none(),
            input: match input {
                Some(input) if comes_late => HostInput::Unopened(input),
                Some(input) => HostInput::Direct(input),
                None => HostInput::Ended,
            },
            unread: VecDeque::new(),
            output: BufWriter::new(output),
            error,
        }
    }

    /// Passes on all output so far. The run ends if its reader has gone.
    pub fn show_output(&mut self) {
        or_halt(self.output.flush());
    }

    /// The same, once the run has ended.
    pub fn finish(&mut self) -> io::Result<()> {
        match self.output.flush() {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            result => result,
        }
    }

    /// Writes to standard error, after all output so far.
    pub fn report(&mut self, bytes: &[u8]) {
        self.show_output();
        or_halt(self.error.write_all(bytes));
    }

    fn accept(&mut self, chunk: io::Result<Vec<u8>>) {
        let chunk = or_halt(chunk);
        if chunk.is_empty() {
            self.input = HostInput::Ended;
        }
        self.unread.extend(chunk);
    }

    /// Gets more of the host's input if none is left, as far as that takes no virtual time.
    fn refill(&mut self) {
        if !self.unread.is_empty() {
            return;
        }
        self.input = match std::mem::replace(&mut self.input, HostInput::Ended) {
            HostInput::Unopened(mut input) => {
                let (sender, receiver) = mpsc::sync_channel(0);
                thread::spawn(move || while sender.send(next_chunk(&mut input)).is_ok() {});
                HostInput::Relayed(receiver)
            }
            other => other,
        };
        self.show_output();
        if let HostInput::Direct(input) = &mut self.input {
            let chunk = next_chunk(input);
            self.accept(chunk);
        }
        self.await_host_input(Duration::ZERO);
    }

    /// If a thread reads, waits this long for the host's input or its end, and tells whether it came.
    pub fn await_host_input(&mut self, timeout: Duration) -> bool {
        let HostInput::Relayed(receiver) = &self.input else {
            return false;
        };
        self.unread.is_empty()
            && receiver
                .recv_timeout(timeout)
                .map(|chunk| self.accept(chunk))
                .is_ok()
    }
}

impl World<'_> {
    /// A byte arrives from the script's terminal.
    pub fn type_byte(&mut self, byte: u8) {
        if self.chip.is_deaf {
            return;
        }
        if self.chip.typed.len() < TYPE_AHEAD {
            self.chip.typed.push_back(byte);
        } else {
            self.chip.queue.lose(1);
            self.chip.input.lose(1, TYPE_AHEAD as u32);
        }
        self.chip.woken = true;
    }
}

impl Console for &mut World<'_> {
    fn take_input(&mut self) -> Option<u8> {
        self.streams.refill();
        self.chip
            .typed
            .pop_front()
            .or_else(|| self.streams.unread.pop_front())
    }

    fn with_input<R>(&mut self, f: impl FnOnce(&mut StandardInput) -> R) -> R {
        f(&mut self.chip.input)
    }
}

impl System for &mut World<'_> {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        if stream == Stream::Error {
            self.state::<Report>().overhear(bytes);
        }
        if let Some(output) = &mut self.unmatched_output {
            output.extend(bytes);
        }
        match stream {
            _ if self.send_serial(bytes) => {}
            Stream::Output => or_halt(self.streams.output.write_all(bytes)),
            Stream::Error => self.streams.report(bytes),
        }
    }

    fn flush(&mut self) {
        self.streams.show_output();
    }

    fn read(&mut self, buffer: &mut [u8]) -> usize {
        loop {
            report_lost(self.chip.input.advance(), |text| self.streams.report(text));
            if let Some(byte) = self.chip.typed.pop_front() {
                match self.chip.input.decode(byte) {
                    Some(byte) => return or_halt([byte].as_slice().read(buffer)),
                    None => continue,
                }
            }
            self.streams.refill();
            let streams = &mut self.streams;
            if self.input_is_shared
                && let Some(byte) = streams.unread.pop_front()
            {
                self.chip.typed.push_back(byte);
                continue;
            }
            // A terminal has no end, as on a board.
            let ended = matches!(streams.input, HostInput::Ended) && !streams.scripted;
            if ended || !streams.unread.is_empty() {
                return or_halt(streams.unread.read(buffer));
            }
            if !self.await_typing() {
                self.idle(None);
            }
        }
    }

    fn set_binary_input(&mut self, binary: bool) {
        self.chip.input.is_binary = binary;
    }

    fn uptime_us(&mut self) -> u64 {
        self.uptime()
    }

    fn entropy(&mut self) -> u32 {
        self.random.u32(..)
    }

    fn files(&mut self) -> Option<&mut dyn Files> {
        if self.files.is_none() {
            self.log(format_args!(
                "the board has no files: give it a folder with --files"
            ));
        }
        Some(self.files.as_mut()?.files())
    }
}
