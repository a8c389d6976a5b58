//! The relay on a real board. It is pushed as a program on trial that never confirms itself, so any
//! reset brings the board's own program back.
//!
//! ```text
//! line:  MARK, escaped (a marshalled value without its magic number, checksum: u16), LF
//! ```
//!
//! `relay_live.ml` is the other end. A call is never repeated, since it may have had its effect.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use ocaml_riot_bindings::update::LINK_PATIENCE_MS;
use ocaml_riot_sim::remote;
use ocaml_riot_update::State;

use crate::compilation::board_options;
use crate::update::{families, packing::Packed, port::Port, serial::Link};

const MARK: u8 = 0xf8;
/// Stands for three of them, of which a marshalled header is mostly made.
const ZEROS: u8 = 0xf9;
/// The next byte has had `FLIP` flipped.
const ESCAPE: u8 = 0xfa;
const FLIP: u8 = 0x20;
const MAGIC: &[u8] = &[0x84, 0x95, 0xa6, 0xbe];

const LONGEST_TRIAL: Duration = Duration::from_secs(20 * 24 * 3600);
/// After so long without an answer, the board is asked whether the relay still runs. Asking puts
/// off a reset that the board is about to make, so it must be seldom.
const DOUBT: Duration = Duration::from_millis(2 * LINK_PATIENCE_MS as u64);
/// No call takes so long, since the host library waits in short pieces.
const PATIENCE: Duration = Duration::from_secs(15);
/// These would take the relay's line away, or make the relay stay.
const WITHHELD: [&str; 3] = ["riot_console_", "riot_power_console", "riot_update_"];

fn checksum(bytes: &[u8]) -> [u8; 2] {
    let step = |sum: u16, &byte| sum.wrapping_mul(31).wrapping_add(u16::from(byte));
    bytes.iter().fold(1, step).to_be_bytes()
}

fn encode(value: &[u8]) -> Vec<u8> {
    let value = value.strip_prefix(MAGIC).unwrap_or(value);
    let (mut line, mut rest) = (vec![MARK], &[value, &checksum(value)].concat()[..]);
    loop {
        let (bytes, taken) = match *rest {
            [] => return [line, vec![b'\n']].concat(),
            [0, 0, 0, ..] => (vec![ZEROS], 3),
            [byte @ (b'\n' | b'\r' | 0xf5..=ESCAPE), ..] => (vec![ESCAPE, byte ^ FLIP], 1),
            [byte, ..] => (vec![byte], 1),
        };
        line.extend(bytes);
        rest = &rest[taken..];
    }
}

/// The value in what stands between a line's mark and its end, unless that is damaged.
fn decode(line: &[u8]) -> Option<Vec<u8>> {
    let (mut bytes, mut rest) = (Vec::new(), line.iter().copied());
    while let Some(byte) = rest.next() {
        match byte {
            ZEROS => bytes.extend([0; 3]),
            ESCAPE => bytes.push(rest.next()? ^ FLIP),
            // A console may add one to each line.
            b'\r' => {}
            _ => bytes.push(byte),
        }
    }
    let (value, sum) = bytes.split_last_chunk()?;
    (checksum(value) == *sum).then(|| [MAGIC, value].concat())
}

struct Board {
    link: Link,
    /// That of the relay's file.
    digest: [u8; 32],
}

impl Board {
    /// Pushes a relay with the calls that the firmware has.
    fn take_over(port: &Path, baud: u32) -> Result<Self> {
        let mut link = Link::new(Port::open(port, baud)?);
        link.heard = Some(Vec::new());
        let about = link.about()?;
        ensure!(
            !about.has_key,
            "the firmware has an update key, so it accepts no calls\n\
             help: flash one without OCAML_UPDATE_KEY"
        );
        let mut present = BTreeSet::new();
        for row in super::rows() {
            let is_withheld = WITHHELD.iter().any(|it| row.names[0].starts_with(it));
            if !is_withheld && link.has(families::id(row))? {
                present.insert(row.names[0]);
            }
        }
        let transport = include_str!("../../host-lib/relay_live.ml");
        let bytecode = super::bytecode(transport, |row| present.contains(row.names[0]))?;
        let compiled = ocaml_riot_compiler::compile(&bytecode, &board_options())?;
        let packed = Packed::new(&compiled, about.application, 0, LONGEST_TRIAL, None)?;
        link.install(about, packed.file(), None)?;
        link.heard = Some(Vec::new());
        let digest = *packed.file().header().digest();
        Ok(Self { link, digest })
    }

    /// What is sent while the board restarts is lost, so this knocks until the relay answers.
    fn await_relay(&mut self) -> Result<()> {
        let since = Instant::now();
        while since.elapsed() < PATIENCE {
            self.link.port.write(b"\n")?;
            if self.next_line(Duration::from_millis(100))?.is_some() {
                // The link answers after any earlier knock has come.
                self.link.about()?;
                while self.next_line(Duration::from_millis(100))?.is_some() {}
                return Ok(());
            }
        }
        bail!("the board does not run the program that takes calls")
    }

    /// The relay's next line. Any other output, such as a C driver's, is shown.
    fn next_line(&mut self, timeout: Duration) -> Result<Option<Vec<u8>>> {
        let until = Instant::now() + timeout;
        loop {
            let heard = self.link.heard.get_or_insert_default();
            while let Some(end) = heard.iter().position(|&byte| byte == b'\n') {
                let line: Vec<_> = heard.drain(..=end).collect();
                let mark = line.iter().rposition(|&byte| byte == MARK);
                io::stderr().write_all(&line[..mark.unwrap_or(line.len())])?;
                if let Some(mark) = mark {
                    return Ok(Some(line[mark + 1..end].into()));
                }
            }
            let Some(left) = until.checked_duration_since(Instant::now()) else {
                return Ok(None);
            };
            self.link.listen(left)?;
        }
    }

    fn runs_relay(&mut self) -> Result<bool> {
        let about = self.link.about()?;
        Ok(about.state == State::Trial && about.digest == self.digest)
    }

    fn call(&mut self, call: &[u8]) -> Result<Vec<u8>> {
        let line = encode(call);
        self.link.port.write(&line)?;
        let until = Instant::now() + self.link.wire_time(2 * line.len()) + PATIENCE;
        while Instant::now() < until {
            match self.next_line(DOUBT)?.map(|line| decode(&line)) {
                Some(Some(outcome)) => return Ok(outcome),
                Some(None) => bail!("a call or its answer was damaged on the line"),
                None => ensure!(
                    self.runs_relay()?,
                    "the board has reset, and runs its own program"
                ),
            }
        }
        bail!("the board does not answer a call")
    }

    /// Until the host has gone.
    fn answer_calls(&mut self) -> Result<()> {
        self.await_relay()?;
        while let Ok((letter, bytes)) = remote::receive() {
            match letter {
                b'D' => remote::send(b'D', &self.call(&bytes)?)?,
                b'L' => remote::send(b'D', &[])?,
                _ => bail!("the host library is of another version"),
            }
        }
        Ok(())
    }
}

/// Serves the board on `port`, and then gives it back to its own program.
pub fn serve(port: &Path, baud: u32) -> Result<()> {
    let outcome = Board::take_over(port, baud).and_then(|mut board| {
        let outcome = board.answer_calls();
        let release = match board.runs_relay() {
            Ok(true) => board.link.restart(),
            other => other.map(drop),
        };
        outcome.and(release)
    });
    if let Err(error) = outcome {
        // Only if the host has gone is the error this process's to show.
        remote::send(b'E', format!("{error:#}").as_bytes()).map_err(|_| error)?;
        // The host may write before it reads, and would die of a closed pipe.
        io::copy(&mut io::stdin(), &mut io::sink())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_cross_a_console_and_damage_is_noticed() {
        let value = [MAGIC, &[0; 7], &Vec::from_iter(0..=255)].concat();
        let line = encode(&value);
        let inside = &line[1..line.len() - 1];
        assert!(
            !inside
                .iter()
                .any(|it| [b'\n', b'\r', 0xf5, MARK].contains(it))
        );
        assert_eq!(decode(inside), Some(value));
        assert_eq!(decode(&inside[1..]), None);
    }
}
