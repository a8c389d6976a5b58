//! Building one program for us or for a peer, and counting what it executes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ocaml_riot::elf::Elf;
use ocaml_riot::ocaml::Ocaml;
use ocaml_riot::tool;
use ocaml_riot_compiler::{Backtraces, Compiled, Options};
use tempfile::TempDir;
use testkit::count::{self, Calls, Counts, Follow};
use testkit::firmware::Cpu;
use testkit::qemu;
use testkit::toolchains::{Toolchain, Version};

use super::Bench;

/// The arena in which speed is measured.
pub const MEMORY: u32 = 64 << 10;

/// What a RIOT build has unless its Makefile says otherwise.
pub const DEFAULT_BACKTRACES: Backtraces = Backtraces::Positions;

/// The one function through which the VM collects: in short pauses, or else plainly.
const COLLECTORS: [&str; 2] = ["::pace", "::make_room"];

/// One run that ended well.
pub struct Run {
    pub output: String,
    pub instructions: u64,
    pub cycles: u64,
    /// The cycles in software floating point.
    pub float: u64,
    pub collector: Calls,
}

impl Run {
    fn new(counts: &Counts) -> Result<Self> {
        let output = &counts.output;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "it ended with {}: {errors}",
            output.status
        );
        Ok(Self {
            output: String::from_utf8_lossy(&output.stdout).trim_end().into(),
            instructions: counts.total(),
            cycles: counts.cycles.values().sum(),
            float: 0,
            collector: Calls::default(),
        })
    }
}

/// The runs with `n` and `2n` repetitions. Their difference leaves out start-up and printing.
pub struct Pair([Run; 2]);

impl Pair {
    /// What `n` repetitions add to `figure`.
    pub fn cost(&self, figure: impl Fn(&Run) -> u64) -> u64 {
        figure(&self.0[1]).saturating_sub(figure(&self.0[0]))
    }

    pub fn instructions(&self) -> u64 {
        self.cost(|run| run.instructions)
    }

    pub fn cycles(&self) -> u64 {
        self.cost(|run| run.cycles)
    }

    pub fn outputs(&self) -> [&str; 2] {
        self.0.each_ref().map(|run| run.output.as_str())
    }

    /// This pair, if it printed `expected`.
    pub fn checked(self, expected: [&str; 2]) -> Result<Self> {
        ensure!(
            self.outputs() == expected,
            "it printed {:?} instead of {expected:?}",
            self.outputs()
        );
        Ok(self)
    }
}

/// A program that is ready to be counted.
pub trait Subject {
    fn run(&self, input: &str) -> Result<Run>;

    /// Runs it on `parameters`, followed by a line with `n` and then by one with `2n`.
    fn pair(&self, parameters: &str, n: u64) -> Result<Pair> {
        let run = |n| self.run(&format!("{parameters}{n}\n"));
        Ok(Pair([run(n)?, run(2 * n)?]))
    }
}

/// The files of `bench/` that are called `names`, less `.ml`.
pub fn sources(names: &[&str]) -> Vec<PathBuf> {
    names
        .iter()
        .map(|name| super::path(&format!("{name}.ml")))
        .collect()
}

pub fn compiler(version: Version) -> Result<Ocaml> {
    Ok(Ocaml::at(Toolchain::host(version)?.tool("ocamlc")))
}

pub fn bytecode(names: &[&str], version: Version) -> Result<Vec<u8>> {
    Ok(compiler(version)?.compile(&sources(names), &[])?.bytes)
}

/// Compiles with the settings that a RIOT build has by default.
pub fn compile(names: &[&str], version: Version) -> Result<Compiled> {
    translate(&bytecode(names, version)?, DEFAULT_BACKTRACES)
}

pub fn translate(executable: &[u8], backtraces: Backtraces) -> Result<Compiled> {
    let options = Options {
        backtraces,
        ..Options::default()
    };
    Ok(ocaml_riot_compiler::compile(executable, &options)?)
}

pub struct Firmware {
    cpu: Cpu,
    pub elf: Elf,
    folder: TempDir,
}

impl Firmware {
    pub fn new(bench: &Bench, compiled: &Compiled, memory: u32) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("firmware.elf");
        bench.linker.build(compiled, memory, &path)?;
        Ok(Self {
            cpu: bench.linker.cpu(),
            elf: Elf::read(&path)?,
            folder,
        })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("firmware.elf")
    }

    pub fn count(&self, input: &str, follow: Follow) -> Result<Counts> {
        count::run(
            qemu::command(self.cpu, &self.path()),
            input.as_bytes(),
            follow,
        )
    }
}

impl Subject for Firmware {
    fn run(&self, input: &str) -> Result<Run> {
        let collector = COLLECTORS.iter().find_map(|name| self.elf.named(name));
        let function = collector.map(|symbol| symbol.addresses.start);
        let counts = self.count(
            input,
            Follow {
                function,
                bytecode: &[],
            },
        )?;
        let mut run = Run::new(&counts)?;
        let in_float = |address: u64| {
            self.elf
                .at(address)
                .is_some_and(|symbol| is_float(&symbol.name))
        };
        run.float = (counts.cycles.iter())
            .filter(|&(&address, _)| in_float(address))
            .map(|(_, cycles)| cycles)
            .sum();
        if function.is_some() {
            run.collector = counts
                .calls
                .context("a collection did not seem to return")?;
        }
        Ok(run)
    }
}

/// Whether the routine `name` does what the peers' FPU or mathematical library does.
fn is_float(name: &str) -> bool {
    let is_arm = name.starts_with("__aeabi_d") || name.ends_with("2d");
    let is_builtin = name.starts_with("__") && (is_arm || name.contains("df"));
    is_builtin
        || ["libm::", "compiler_builtins::float"]
            .iter()
            .any(|module| name.contains(module))
}

/// A program as Debian's OCaml 4.13 for armhf runs it.
pub struct Peer {
    launcher: PathBuf,
    folder: TempDir,
}

impl Peer {
    /// Without `-g`, which we need and which would slow it down.
    pub fn ocamlrun(names: &[&str]) -> Result<Self> {
        Self::new(
            &Toolchain::host(Version::V4_13)?.tool("ocamlc"),
            names,
            "ocamlrun",
        )
    }

    pub fn ocamlopt(names: &[&str]) -> Result<Self> {
        Self::new(
            &Toolchain::armhf(Version::V4_13)?.tool("ocamlopt"),
            names,
            "exec",
        )
    }

    fn new(compiler: &Path, names: &[&str], launcher: &str) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut compiler = Command::new(compiler);
        for source in sources(names) {
            let name = source.file_name().unwrap_or_default();
            fs::copy(&source, folder.path().join(name))?;
            compiler.arg(name);
        }
        tool::run(compiler.args(["-o", "program"]).current_dir(&folder))?;
        Ok(Self {
            launcher: Toolchain::armhf(Version::V4_13)?.tool(launcher),
            folder,
        })
    }
}

impl Subject for Peer {
    fn run(&self, input: &str) -> Result<Run> {
        let mut command = Command::new(&self.launcher);
        command.arg(self.folder.path().join("program"));
        command
            .env_remove("OCAMLRUNPARAM")
            .env_remove("CAMLRUNPARAM");
        Run::new(&count::run(command, input.as_bytes(), Follow::default())?)
    }
}

/// A kernel's twin in C, as GCC builds it for a Cortex-M4 with its FPU.
pub struct Twin(TempDir);

impl Twin {
    pub fn new(name: &str) -> Result<Self> {
        const OPTIONS: &str = "-O2 -ffp-contract=off -mcpu=cortex-m4 -mthumb -mfloat-abi=hard \
            -mfpu=fpv4-sp-d16 -nostartfiles -specs=nano.specs -lm -o twin.elf \
            -Wl,--gc-sections,-e,reset,-u,vectors,--section-start=.vectors=0,-Ttext=0x100,-Tdata=0x20000000";
        let folder = tempfile::tempdir()?;
        let mut gcc = Command::new("arm-none-eabi-gcc");
        gcc.arg(super::path(&format!("{name}.c")));
        tool::run(gcc.args(OPTIONS.split(' ')).current_dir(&folder))?;
        Ok(Self(folder))
    }
}

impl Subject for Twin {
    fn run(&self, input: &str) -> Result<Run> {
        let qemu = qemu::command(Cpu::CortexM4, &self.0.path().join("twin.elf"));
        Run::new(&count::run(qemu, input.as_bytes(), Follow::default())?)
    }
}
