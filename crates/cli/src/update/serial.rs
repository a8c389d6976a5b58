//! The host's end of the serial link. Whatever is not a frame is the board's output, and is shown.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use ocaml_riot_compiler::Compiled;
use ocaml_riot_update::file::File;
use ocaml_riot_update::host::{About, Piece, pieces};
use ocaml_riot_update::link::{self, Frame, Receiver};
use ocaml_riot_update::requests::{ANSWER, kind};
use ocaml_riot_update::{Refusal, State};

use super::console::Console;
use super::port::Port;
use super::progress::Progress;
use super::{advice, history};

/// A board that keeps restarting listens only briefly, so the first request is repeated quickly.
const GREETING_PAUSE: Duration = Duration::from_millis(50);
const PAUSE: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(10);
const LEAST_SENDINGS: u32 = 8;
/// Well within the time for which a request keeps the board from restarting.
const KEEP_ALIVE: Duration = Duration::from_millis(300);
/// A transfer is begun so often, if resets break it off.
const ATTEMPTS: usize = 3;
/// A transfer that takes longer shows its progress.
const BRIEF: Duration = Duration::from_millis(500);

type Answer = Result<Vec<u8>, Refusal>;

/// How long the last answers took, repetitions included.
#[derive(Default)]
struct Delays([Duration; 3]);

impl Delays {
    fn note(&mut self, delay: Duration) {
        self.0.rotate_left(1);
        self.0[2] = delay;
    }

    /// Repetitions would only hold up a board that is slow. It is so each time, unlike a noisy line.
    fn pause(&self) -> Duration {
        let least = self.0.into_iter().min().unwrap_or_default();
        (3 * least).clamp(PAUSE, PATIENCE / 3)
    }
}

pub struct Link {
    pub port: Port,
    /// Collects the board's output, which is then not shown.
    pub heard: Option<Vec<u8>>,
    unread: VecDeque<u8>,
    receiver: Receiver,
    console: Console,
    tag: u16,
    delays: Delays,
}

impl Link {
    pub fn new(port: Port) -> Self {
        Self {
            port,
            heard: None,
            unread: VecDeque::new(),
            receiver: Receiver::NEW,
            console: Console::default(),
            // The board must not take the first request for a repetition of another host's last.
            tag: fastrand::u16(..),
            delays: Delays::default(),
        }
    }

    /// Waits for some input, and shows its text as far as the next frame, which it gives.
    pub fn listen(&mut self, timeout: Duration) -> Result<Option<Frame>> {
        if self.unread.is_empty() {
            let mut buffer = [0; 4096];
            let count = self.port.read(&mut buffer, timeout)?;
            self.unread.extend(&buffer[..count]);
        }
        let mut text = Vec::new();
        while !self.receiver.has_frame()
            && let Some(byte) = self.unread.pop_front()
        {
            text.extend(self.receiver.take(byte));
        }
        match &mut self.heard {
            Some(heard) => heard.extend(text),
            None => self.console.show(&text)?,
        }
        Ok(self.receiver.collect())
    }

    pub fn wire_time(&self, bytes: usize) -> Duration {
        Duration::from_secs(10 * bytes as u64) / self.port.baud
    }

    /// Sends a request until it is answered.
    fn ask(&mut self, kind: u8, payload: &[u8]) -> Result<Answer> {
        self.tag = self.tag.wrapping_add(1);
        let mut request = Vec::new();
        link::send(kind, self.tag, payload, &mut |byte| request.push(byte));
        let pause = match kind {
            kind::ABOUT => GREETING_PAUSE,
            _ => self.delays.pause(),
        };
        let since = Instant::now();
        while since.elapsed() < PATIENCE.max(LEAST_SENDINGS * pause) {
            self.port.write(&request)?;
            let until = Instant::now() + self.wire_time(request.len()) + pause;
            while let Some(left) = until.checked_duration_since(Instant::now()) {
                if let Some(frame) = self.listen(left)?
                    && let Some(answer) = frame.message()
                    && (answer.kind, answer.tag) == (kind | ANSWER, self.tag)
                {
                    self.delays.note(since.elapsed());
                    return read_answer(answer.payload);
                }
            }
        }
        bail!(
            "nothing on {} answers at {} baud\n\
             help: the firmware needs `OCAML_UPDATE = serial`, and no terminal may be reading the port. \
             If the board has halted or is switched off, reset it while this command waits",
            self.port.path.display(),
            self.port.baud
        )
    }

    pub fn about(&mut self) -> Result<About> {
        let answer = self.ask(kind::ABOUT, &[])?.ok();
        (answer.as_deref().and_then(About::read)).context(STRANGE)
    }

    /// Whether the firmware has the primitive of this id.
    pub fn has(&mut self, id: u32) -> Result<bool> {
        Ok(self.ask(kind::HAS, &id.to_le_bytes())?.is_ok())
    }

    pub fn restart(&mut self) -> Result<()> {
        self.ask(kind::RESTART, &[]).map(drop)
    }

    /// Has the board erase for a program of the present one's size, until that `is_ready`.
    pub fn prepare(&mut self, is_ready: &AtomicBool) -> Result<About> {
        let (about, mut next) = (self.about()?, Instant::now());
        while !is_ready.load(Ordering::Relaxed) {
            if Instant::now() < next {
                self.listen(Duration::from_millis(2))?;
            } else if self.ask(kind::PREPARE, &about.length.to_le_bytes())? != Ok(vec![1]) {
                next = Instant::now() + KEEP_ALIVE;
            }
        }
        Ok(about)
    }

    /// Installs a file and has the board restart with it. Gives the bytes that stood for it.
    pub fn install(
        &mut self,
        mut about: About,
        file: File,
        compiled: Option<&Compiled>,
    ) -> Result<usize> {
        if about.state == State::Trial {
            eprintln!("The running program is on trial, so the board rolls back first");
            self.restart()?;
            about = self.about()?;
        }
        let (mut old, mut refusal) = (history::file(&about.digest), Refusal::Cancelled);
        for _ in 0..ATTEMPTS {
            let pieces = pieces(old.as_deref().unwrap_or_default(), file.bytes());
            let sent = pieces.iter().map(|piece| piece.steps.len()).sum();
            let mut outcome = self.transfer(&pieces, sent)?;
            if outcome.is_ok() {
                outcome = self.ask(kind::FINISH, &[])?;
                // The board may have restarted with it, and its answer have been lost.
                if outcome == Err(Refusal::Cancelled)
                    && self.about()?.digest == *file.header().digest()
                {
                    return Ok(sent);
                }
            }
            match outcome {
                Ok(_) => return Ok(sent),
                Err(last) => refusal = last,
            }
            // After a reset it may be running another program than the one that was copied from.
            match (refusal, old.take()) {
                (Refusal::Cancelled, _) | (Refusal::Altered, Some(_)) => {}
                (Refusal::MissingPrimitive, _) => bail!(self.explain_missing(file, compiled)?),
                _ => break,
            }
        }
        Err(advice::for_refusal(refusal, file, &about))
    }

    fn transfer(&mut self, pieces: &[Piece], sent: usize) -> Result<Answer> {
        let mut progress = (self.wire_time(sent) > BRIEF).then(|| Progress::new(sent));
        let mut answer = self.ask(kind::START, &[])?;
        for piece in pieces {
            if answer.is_err() {
                break;
            }
            answer = self.ask(kind::WRITE, &piece.steps)?;
            if let (Some(progress), Ok(_)) = (&mut progress, &answer) {
                progress.advance(piece.steps.len());
            }
        }
        Ok(answer)
    }

    fn explain_missing(
        &mut self,
        file: File,
        compiled: Option<&Compiled>,
    ) -> Result<anyhow::Error> {
        let mut missing = Vec::new();
        for import in file.imports() {
            if !self.has(import.id)? {
                missing.push(import);
            }
        }
        Ok(advice::for_missing(&missing, compiled))
    }
}

const STRANGE: &str = "the board's answer is not understood\n\
                       help: use the release of ocaml-riot that built its firmware, or flash it again";

fn read_answer(payload: &[u8]) -> Result<Answer> {
    let (&status, rest) = payload.split_first().context(STRANGE)?;
    if status == 0 {
        return Ok(Ok(rest.into()));
    }
    let refusal = Refusal::ALL.into_iter().find(|&it| it as u8 == status);
    refusal.map(Err).context(STRANGE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_board_that_is_always_slow_is_asked_less_often() {
        let mut delays = Delays::default();
        let pauses = [30, 1030, 2030, 30, 900, 900, 900].map(|ms| {
            delays.note(Duration::from_millis(ms));
            delays.pause().as_millis()
        });
        assert_eq!(pauses, [1000, 1000, 1000, 1000, 1000, 1000, 2700]);
    }
}
