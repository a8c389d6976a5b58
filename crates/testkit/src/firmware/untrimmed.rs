//! The whole VM as firmware, for running many images without compiling Rust for each.

use std::fs;
use std::path::PathBuf;
use std::process::Output;
use std::time::Duration;

use anyhow::{Result, ensure};
use ocaml_riot_compiler::{Options, untrimmed_source};
use tempfile::TempDir;

use super::link::Kind;
use super::{Cpu, Linker};
use crate::qemu;

/// The size of the firmware's `Job`, which the image follows.
const JOB_BYTES: u32 = 16;
/// The RAM that is kept for an image's mutable data.
const STATICS_BYTES: u32 = 1 << 20;

/// Where the firmware's own flash and RAM end, and those of its job begin.
pub(super) fn job_addresses(cpu: Cpu) -> (u32, u32) {
    (
        cpu.flash().start + (512 << 10),
        cpu.ram().start + (16 << 10),
    )
}

/// How to run one image.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    pub input: &'a [u8],
    /// The arena's size in bytes, up to [`Untrimmed::MAX_MEMORY`].
    pub memory: u32,
    /// Whether to collect at every allocation.
    pub stress: bool,
    pub limit: Duration,
}

/// Firmware with every instruction and primitive. Threads can share it.
pub struct Untrimmed {
    cpu: Cpu,
    folder: TempDir,
}

impl Untrimmed {
    pub const MAX_MEMORY: u32 = super::MAX_MEMORY;

    /// Builds it for images that were compiled with the default options' externals.
    pub fn new(linker: &Linker) -> Result<Self> {
        Self::from_source(linker, &untrimmed_source(&Options::default()))
    }

    /// Builds `source`, which the compiler's `untrimmed_source` generated.
    pub fn from_source(linker: &Linker, source: &str) -> Result<Self> {
        let firmware = Self {
            cpu: linker.cpu,
            folder: tempfile::tempdir()?,
        };
        linker.link(source, Kind::Untrimmed, &firmware.elf())?;
        Ok(firmware)
    }

    pub fn elf(&self) -> PathBuf {
        self.folder.path().join("untrimmed.elf")
    }

    /// Runs the image that `link` returns for a flash address and a RAM address.
    pub fn run(&self, link: impl FnOnce(u32, u32) -> Vec<u8>, job: &Job) -> Result<Output> {
        let (address, ram) = job_addresses(self.cpu);
        let image = link(address + JOB_BYTES, ram);
        let room = self.cpu.flash().end - address - JOB_BYTES;
        ensure!(
            image.len() <= room as usize,
            "the image does not fit the emulated flash"
        );
        let room = self.cpu.ram().end - ram - STATICS_BYTES;
        ensure!(
            job.memory <= room,
            "the arena does not fit the emulated RAM"
        );

        let header = [address + JOB_BYTES, ram, job.memory, job.stress.into()];
        let file = tempfile::NamedTempFile::new_in(&self.folder)?;
        fs::write(
            &file,
            [header.map(u32::to_le_bytes).concat(), image].concat(),
        )?;
        let path = qemu::option_value(file.path());
        let mut qemu = qemu::command(self.cpu, &self.elf());
        qemu.arg("-device");
        qemu.arg(format!("loader,file={path},addr={address},force-raw=on"));
        qemu::run(&mut qemu, job.input, job.limit)
    }
}
