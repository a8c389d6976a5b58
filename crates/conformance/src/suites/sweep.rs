//! One program in ever larger arenas. Each run gives the right answer or reports a full arena.

use std::fs;
use std::io::{Cursor, Read};

use anyhow::{Context, Result, ensure};
use ocaml_riot_vm::host::{self, Settings, Trusted};
use ocaml_riot_vm::{Stream, System, prims};
use testkit::firmware::compile;

use super::cases::{self, Case};
use crate::outcome::Outcome;
use crate::simulator::{SECONDS, child};

/// The sweep ends when so many arenas in a row have been large enough.
const SUCCESSES: u32 = 16;

/// A board that has only the standard streams.
pub struct Recorder<'input> {
    input: Cursor<&'input [u8]>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl<'input> Recorder<'input> {
    pub fn new(input: &'input [u8]) -> Self {
        Self {
            input: Cursor::new(input),
            stdout: Vec::new(),
            stderr: Vec::new(),
        }
    }
}

impl System for Recorder<'_> {
    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        match stream {
            Stream::Output => self.stdout.extend(bytes),
            Stream::Error => self.stderr.extend(bytes),
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> usize {
        self.input.read(buffer).unwrap_or(0)
    }

    fn uptime_us(&mut self) -> u64 {
        0
    }

    fn entropy(&mut self) -> u32 {
        0
    }
}

/// Whether the program, or the VM for it, has named either exception, in either spelling.
fn ran_out(outcome: &Outcome) -> bool {
    let text = (outcome.output() + &outcome.errors())
        .to_lowercase()
        .replace('_', " ");
    matches!(outcome.status, 0 | 2)
        && (text.contains("out of memory") || text.contains("stack overflow"))
}

/// Sweeps the case called `name` in this process, printing each size before it is tried.
pub fn run(name: &str) -> Result<()> {
    let case = cases::all()?
        .into_iter()
        .find(|case| case.name == name)
        .context("no such case")?;
    let image = compile(&fs::read(case.program.bytecode()?)?)?.image();
    let entries = Vec::from_iter(prims::entries());
    // SAFETY: the cases are well typed, and compiled for the VM's own primitives.
    let program = unsafe { Trusted::new(&image, &entries) };
    let mut memory = image.least_arena_bytes();
    let mut successes = 0;
    while successes < SUCCESSES {
        println!("{memory}");
        let board = Recorder::new(&case.program.stdin);
        let (status, Recorder { stdout, stderr, .. }) = host::run(
            &program,
            board,
            &Settings {
                memory,
                stress: false,
            },
        )?;
        let outcome = Outcome {
            stdout,
            stderr,
            status,
        };
        if outcome != case.expected && ran_out(&outcome) && memory < case.memory {
            successes = 0;
        } else {
            outcome.check(&case.expected)?;
            successes += 1;
        }
        // Every size while they are small, and then steps of one and a half percent.
        memory += (memory / 64).next_multiple_of(4);
    }
    Ok(())
}

/// Sweeps in a process of its own, which a crash or a hang cannot take others down with.
pub fn check(case: &Case) -> Result<()> {
    let outcome = Outcome::of(child("sweep", SECONDS)?.arg(&case.name), b"")?;
    let (output, errors) = (outcome.output(), outcome.errors());
    ensure!(
        outcome.status == 0,
        "status {} with --memory {}\n{errors}",
        outcome.status,
        output.lines().last().unwrap_or("?")
    );
    Ok(())
}
