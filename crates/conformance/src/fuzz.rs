//! Mutation fuzzing of everything that reads untrusted bytes.
//!
//! Inputs run in batches, each in a process with limits on its time and address space. So a panic,
//! a crash, a hang and a huge allocation all end the batch, and the last seed it printed is to blame.

use std::fs;
use std::ops::Range;
use std::process::{self, Command};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use fastrand::Rng;
use ocaml_riot::tool;
use ocaml_riot_compiler::read;
use ocaml_riot_image::Image;
use testkit::firmware::compile;
use testkit::toolchains::Version;

use crate::generator::Generated;
use crate::outcome::Outcome;
use crate::program::Program;
use crate::simulator::{Simulator, child};

/// The number of generated programs whose executables and images are mutated.
const CORPUS: u64 = 24;
const BATCH_SECONDS: u32 = 30;
const EDGES: [u32; 10] = [
    0,
    1,
    2,
    255,
    256,
    0xffff,
    0x3f_ffff,
    0x7fff_ffff,
    0x8000_0000,
    u32::MAX,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Target {
    /// The bytecode reader
    Reader,
    /// The whole compiler, on damaged code that the reader accepts
    Compiler,
    /// The image verifier
    Verifier,
    /// `Marshal.from_bytes`, in the VM
    Marshal,
}

impl Target {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn batch_size(self) -> u64 {
        match self {
            Self::Compiler => 100,
            Self::Reader | Self::Verifier => 5_000,
            Self::Marshal => 100_000,
        }
    }

    /// Runs batch `number`, and tells how many of its inputs were accepted.
    pub fn batch(self, number: u64) -> Result<u64> {
        let (name, size) = (self.name(), self.batch_size());
        if self == Self::Marshal {
            let mut fuzzer = Program::read(
                Version::V5_3,
                &testkit::root().join("tests/programs/marshal_fuzzer.ml"),
            )?;
            fuzzer.stdin = format!("{number}\n{size}\n").into();
            let outcome = Simulator::with_memory(256 << 10).run(&fuzzer)?;
            ensure!(
                outcome.status == 0,
                "marshal_fuzzer.ml ends with {} on seed {number}\n{}",
                outcome.status,
                outcome.errors()
            );
            return Ok(outcome.output().trim().parse()?);
        }
        let mut batch = child("fuzz-inputs", BATCH_SECONDS)?;
        let outcome = Outcome::of(
            batch.args([name.clone(), (number * size).to_string(), size.to_string()]),
            b"",
        )?;
        let output = outcome.output();
        let last = output.lines().last().unwrap_or_default();
        let repeat = format!("cargo run -p conformance -- fuzz-inputs {name} {last} 1");
        ensure!(
            outcome.status == 0,
            "status {}: {}\nin: {repeat}",
            outcome.status,
            outcome.errors().trim()
        );
        Ok(last.parse()?)
    }

    /// Runs batches from `first` on, for `duration` of processor time.
    pub fn run(self, first: u64, duration: Duration) -> Result<()> {
        let (start, mut clean, mut failed, mut accepted) = (children_time()?, 0, 0, 0);
        for number in first.. {
            if children_time()? - start >= duration {
                break;
            }
            match self.batch(number) {
                Ok(count) => (clean, accepted) = (clean + 1, accepted + count),
                Err(error) => {
                    println!("{error:#}");
                    failed += 1;
                }
            }
        }
        println!(
            "{}: {} inputs, {accepted} of them accepted",
            self.name(),
            clean * self.batch_size()
        );
        ensure!(failed == 0, "{failed} batches failed");
        Ok(())
    }

    /// Tries the input of each seed in this process. Prints each seed, then how many were accepted.
    pub fn inputs(self, seeds: Range<u64>) -> Result<()> {
        let executable = |seed| Ok(fs::read(Generated::new(seed).program().bytecode()?)?);
        let executables = (0..CORPUS).map(executable).collect::<Result<Vec<_>>>()?;
        let mut images = Vec::new();
        if self == Self::Verifier {
            images = executables
                .iter()
                .map(|bytes| Ok(compile(bytes)?.image()))
                .collect::<Result<_>>()?;
        }
        // A gigabyte, and for the compiler's two VMs a whole 32-bit address space each.
        let megabytes: u64 = if self == Self::Compiler { 9400 } else { 1024 };
        let limit = [
            format!("--pid={}", process::id()),
            format!("--as={}", megabytes << 20),
        ];
        tool::run(Command::new("prlimit").args(limit))?;
        let mut accepted = 0;
        for seed in seeds {
            println!("{seed}");
            let mut rng = Rng::with_seed(seed);
            let sample = rng.usize(..executables.len());
            accepted += u64::from(match self {
                Self::Reader => {
                    read::executable(&damaged_file(&executables[sample], &mut rng)).is_ok()
                }
                Self::Compiler => compile(&damaged_code(&executables[sample], &mut rng)).is_ok(),
                Self::Verifier => {
                    ocaml_riot_image::verify(&damaged_image(&images[sample], &mut rng)).is_ok()
                }
                Self::Marshal => {
                    anyhow::bail!("tests/programs/marshal_fuzzer.ml makes its own inputs")
                }
            });
        }
        println!("{accepted}");
        Ok(())
    }
}

/// The processor time of this process's finished children.
fn children_time() -> Result<Duration> {
    let status = fs::read_to_string("/proc/self/stat")?;
    // The fields `cutime` and `cstime`, in hundredths of a second.
    let fields = status.rsplit(')').take(1).flat_map(str::split_whitespace);
    let ticks = fields
        .skip(13)
        .take(2)
        .map(str::parse::<u64>)
        .sum::<Result<u64, _>>()?;
    Ok(Duration::from_millis(10 * ticks))
}

/// Changes a few bytes near one place.
fn damage(bytes: &mut [u8], rng: &mut Rng) {
    let Some(last) = bytes.len().checked_sub(4) else {
        return;
    };
    let (at, edge) = (rng.usize(..=last), EDGES[rng.usize(..EDGES.len())]);
    match rng.u8(..7) {
        0 => bytes[at] = rng.u8(..),
        1 => bytes[at] ^= 1 << rng.u8(..8),
        2 => bytes[at] = bytes[at].wrapping_add_signed(rng.i8(-4..=4)),
        3 => bytes[at..at + 4].copy_from_slice(&edge.to_be_bytes()),
        4 => bytes[at & !3..][..4].copy_from_slice(&edge.to_le_bytes()),
        5 => bytes[at] = rng.u8(..0x20),
        _ => {
            let from = rng.usize(..=last);
            bytes.copy_within(
                from..from + rng.usize(1..=bytes.len() - from.max(at)).min(32),
                at,
            );
        }
    }
}

/// The places of an executable's sections, and last that of its trailer, which lists them.
pub fn sections(file: &[u8]) -> Vec<(&[u8], Range<usize>)> {
    let number = |bytes: &[u8]| {
        bytes[..4]
            .iter()
            .fold(0, |sum, &byte| sum << 8 | usize::from(byte))
    };
    let table_end = file.len() - 16;
    let mut end = table_end - 8 * number(&file[table_end..]);
    let mut places = vec![(&b"trailer"[..], end..file.len())];
    for entry in file[end..table_end].chunks(8).rev() {
        let start = end - number(&entry[4..]);
        places.insert(0, (&entry[..4], start..end));
        end = start;
    }
    places
}

fn damaged_file(file: &[u8], rng: &mut Rng) -> Vec<u8> {
    let (sections, mut bytes) = (sections(file), file.to_vec());
    for _ in 0..rng.u8(1..=3) {
        let section = &mut bytes[sections[rng.usize(..sections.len())].1.clone()];
        // Headers come first.
        let length = if rng.u8(..4) == 0 {
            section.len().min(32)
        } else {
            section.len()
        };
        damage(&mut section[..length], rng);
    }
    if rng.u8(..20) == 0 {
        let start = rng.usize(..bytes.len());
        bytes.drain(start..rng.usize(start..=bytes.len()));
    }
    bytes
}

/// Changes opcodes and operands in the last part of the code, which is the program's own.
fn damaged_code(file: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = file.to_vec();
    let code = sections(file)
        .into_iter()
        .find(|(name, _)| *name == b"CODE")
        .map_or(0..0, |(_, range)| range);
    let (words, _) = bytes[code].as_chunks_mut::<4>();
    for _ in 0..rng.u8(1..=2) {
        let at = words.len() - 1 - rng.usize(..words.len().min(2500));
        let word = match rng.u8(..4) {
            0 => rng.u32(..153),
            1 => u32::from_le_bytes(words[at]).wrapping_add_signed(rng.i32(-3..=3)),
            2 => u32::from_le_bytes(words[rng.usize(..words.len())]),
            _ => EDGES[rng.usize(..EDGES.len())],
        };
        words[at] = word.to_le_bytes();
    }
    bytes
}

fn damaged_image(image: &Image, rng: &mut Rng) -> Image {
    let mut image = image.clone();
    for _ in 0..rng.u8(1..=3) {
        let function = rng.usize(..image.functions.len());
        let Range { start, end } = image.functions[function];
        let number = if rng.bool() {
            EDGES[rng.usize(..EDGES.len())]
        } else {
            start.wrapping_add_signed(rng.i32(-8..40))
        };
        match rng.u8(..20) {
            0 => image.functions[function].start = number,
            1 => image.functions[function].end = number,
            2 => image.bytes.truncate(rng.usize(..=image.bytes.len())),
            3 => image
                .primitive_words
                .truncate(rng.usize(..=image.primitive_words.len())),
            4 => image
                .numbering
                .0
                .truncate(rng.usize(..=image.numbering.0.len())),
            5 => image
                .relocations
                .iter_mut()
                .take(1)
                .for_each(|relocation| relocation.at = number),
            6 | 7 => damage(image.bytes.get_mut(..96).unwrap_or_default(), rng),
            8..=10 => damage(&mut image.bytes, rng),
            _ => damage(
                image
                    .bytes
                    .get_mut(start.saturating_sub(4) as usize..end as usize)
                    .unwrap_or_default(),
                rng,
            ),
        }
    }
    image
}
