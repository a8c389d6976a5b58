//! From generated Rust to an ELF file.
//!
//! Cargo builds the libraries. The leaf crate goes straight to `rustc`, in a folder of its own, so
//! any number of programs can be built at once.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use ocaml_riot::tool;

use super::Cpu;
use crate::{root, sysroot};

/// The crates that the firmware and the generated source name.
const LIBRARIES: [&str; 2] = ["ocaml-riot-vm", "ocaml-riot-builtins"];

/// The workspace's `firmware` profile.
const PROFILE: [&str; 4] = [
    "-Copt-level=s",
    "-Clto=fat",
    "-Ccodegen-units=1",
    "-Cpanic=abort",
];

/// What the generated source holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind<'a> {
    /// One program, for a VM with these features.
    Trimmed(&'a [&'static str]),
    Untrimmed,
}

/// Builds firmware for one CPU.
pub struct Linker {
    pub(super) cpu: Cpu,
    sysroot: PathBuf,
    /// The folder of the libraries for each set of the VM's features, once they are built.
    libraries: Mutex<HashMap<Vec<&'static str>, PathBuf>>,
    libgcc: Option<PathBuf>,
}

impl Linker {
    pub fn new(cpu: Cpu) -> Result<Self> {
        let sysroot = sysroot::for_target(cpu.target())?;
        let libgcc = cpu.gcc_options().map(|options| {
            let mut gcc = Command::new("arm-none-eabi-gcc");
            tool::run(gcc.args(options.split(' ')).arg("-print-libgcc-file-name"))
        });
        Ok(Self {
            cpu,
            sysroot,
            libraries: Mutex::default(),
            libgcc: libgcc
                .transpose()?
                .map(|file| Path::new(&file).with_file_name("")),
        })
    }

    /// Brings the libraries up to date, once, and gives their folder.
    fn libraries(&self, kind: Kind) -> Result<PathBuf> {
        let features = match kind {
            Kind::Trimmed(features) => features,
            Kind::Untrimmed => &["monitor", "short-pauses"],
        };
        let mut known = self
            .libraries
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(folder) = known.get(features) {
            return Ok(folder.clone());
        }
        // Its own folder, or this would wait for the lock of the `cargo test` that it runs under.
        let build = root().join("target/bare-metal").join(features.join("+"));
        let mut cargo = crate::command("cargo");
        cargo.args(["build", "--profile=firmware", "--target", self.cpu.target()]);
        cargo.args(LIBRARIES.map(|name| format!("--package={name}")));
        cargo.args(
            features
                .iter()
                .map(|name| format!("--features=ocaml-riot-vm/{name}")),
        );
        cargo.arg("--target-dir").arg(&build);
        cargo.env(
            "CARGO_ENCODED_RUSTFLAGS",
            format!("--sysroot={}", self.sysroot.display()),
        );
        tool::run(&mut cargo)?;
        let folder = build.join(self.cpu.target()).join("firmware");
        known.insert(features.to_vec(), folder.clone());
        Ok(folder)
    }

    pub(super) fn link(&self, source: &str, kind: Kind, elf: &Path) -> Result<()> {
        self.link_with(source, kind, &[], elf)
    }

    pub(super) fn link_with(
        &self,
        source: &str,
        kind: Kind,
        objects: &[PathBuf],
        elf: &Path,
    ) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let script = scratch.path().join("link.ld");
        fs::write(&script, self.script(kind))?;
        let mut rustc = self.compiler("rustc", source, kind, scratch.path())?;
        rustc.arg(format!("-Clink-arg=-T{}", script.display()));
        rustc.args(
            objects
                .iter()
                .map(|object| format!("-Clink-arg={}", object.display())),
        );
        // A crate's own libraries precede Rust's built-in routines, whose doubles are slower.
        if let Some(folder) = &self.libgcc {
            rustc.arg("-L").arg(folder).arg("-lstatic=gcc");
        }
        tool::run(&mut rustc)?;
        fs::copy(scratch.path().join("firmware"), elf)
            .with_context(|| format!("cannot write {}", elf.display()))?;
        Ok(())
    }

    /// Runs Clippy, with the workspace's lints and warnings denied, instead of linking.
    pub(super) fn lint(&self, source: &str, kind: Kind) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let mut clippy = self.compiler("clippy-driver", source, kind, scratch.path())?;
        clippy.arg("--emit=metadata").args(crate::CLIPPY_LINTS);
        tool::run(&mut clippy).map(drop)
    }

    fn compiler(&self, name: &str, source: &str, kind: Kind, scratch: &Path) -> Result<Command> {
        let generated = scratch.join("program.rs");
        fs::write(&generated, source)?;
        let mut rustc = crate::command(name);
        rustc.arg(super::MAIN).env("OCAML_SOURCE", generated);
        rustc
            .args(["--edition=2024", "--crate-name=firmware"])
            .args(PROFILE);
        rustc
            .args(["--target", self.cpu.target(), "--sysroot"])
            .arg(&self.sysroot);
        rustc.arg("--out-dir").arg(scratch);
        rustc.arg(format!("--remap-path-prefix={}=", scratch.display()));
        let libraries = self.libraries(kind)?;
        rustc.arg("-L").arg(libraries.join("deps"));
        for library in LIBRARIES {
            let name = library.replace('-', "_");
            let file = libraries.join(format!("lib{name}.rlib"));
            rustc.arg(format!("--extern={name}={}", file.display()));
        }
        if kind == Kind::Untrimmed {
            rustc.arg("--cfg=untrimmed");
        }
        Ok(rustc)
    }

    fn script(&self, kind: Kind) -> String {
        let (mut flash, mut ram) = (self.cpu.flash(), self.cpu.ram());
        let mut stack = 4 << 10;
        if kind == Kind::Untrimmed {
            (flash.end, ram.end) = super::untrimmed::job_addresses(self.cpu);
            stack *= 2;
        }
        ram.start += stack;
        format!(
            "MEMORY {{\n\
             FLASH (rx) : ORIGIN = {}, LENGTH = {}\n\
             RAM (rw) : ORIGIN = {}, LENGTH = {}\n\
             }}\n\
             __job = ORIGIN(FLASH) + LENGTH(FLASH);\n{}",
            flash.start,
            flash.len(),
            ram.start,
            ram.len(),
            include_str!("../../firmware/link.ld")
        )
    }
}
