//! `cargo xtask`.

#![forbid(unsafe_code)]

mod bench;
mod lint;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use ocaml_riot::compilation::Compilation;
use ocaml_riot::memory;
use ocaml_riot::native::Native;
use ocaml_riot_compiler::Options;
use testkit::firmware::{Cpu, Linker};
use testkit::{qemu, sysroot};

#[derive(Parser)]
#[command(name = "cargo xtask", about)]
enum Task {
    /// Builds a program as a bare-metal ELF for QEMU, with its standard streams over semihosting
    Firmware(Box<Firmware>),
    /// Runs such firmware in QEMU
    Qemu {
        elf: PathBuf,
        #[arg(long, default_value = "cortex-m4")]
        cpu: Cpu,
    },
    /// Runs such firmware in QEMU under GDB, with the OCaml commands
    Gdb {
        elf: PathBuf,
        #[arg(long, default_value = "cortex-m4")]
        cpu: Cpu,
        /// Further arguments for GDB
        #[arg(last = true)]
        arguments: Vec<OsString>,
    },
    /// Measures speed and size
    Bench(bench::Arguments),
    /// Shows where the cycles of a program go
    Profile(bench::profile::Arguments),
    /// Checks the code that `cargo fmt` and `cargo clippy` do not reach
    Lint,
    /// Installs a bare-metal Rust target, and prints the sysroot that has it
    Sysroot { target: String },
}

#[derive(clap::Args)]
struct Firmware {
    #[command(flatten)]
    compilation: Compilation,
    #[arg(long, default_value = "cortex-m4")]
    cpu: Cpu,
    /// The arena that holds heap and stack [default: 64K, and 8K on cortex-m0]
    #[arg(long, value_name = "BYTES", value_parser = memory::parse)]
    memory: Option<u32>,
    #[command(flatten)]
    native: Native,
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

fn execute(task: Task) -> Result<ExitCode> {
    match task {
        Task::Firmware(firmware) => {
            let (mut compiled, _) = firmware.compilation.compile_with(Options::default())?;
            firmware
                .native
                .apply(&mut compiled, &firmware.compilation.program.paths[0])?;
            let memory = firmware.memory.unwrap_or(firmware.cpu.default_memory());
            Linker::new(firmware.cpu)?.build(&compiled, memory, &firmware.output)?;
        }
        Task::Qemu { elf, cpu } => {
            let mut qemu = qemu::command(cpu, &elf);
            let status = qemu
                .status()
                .map_err(|cause| ocaml_riot::tool::not_started(&qemu, &cause))?;
            return Ok(status
                .code()
                .map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)));
        }
        Task::Gdb {
            elf,
            cpu,
            arguments,
        } => testkit::gdb::debug(cpu, &elf, &arguments)?,
        Task::Bench(arguments) => bench::run(&arguments)?,
        Task::Profile(arguments) => bench::profile::run(&arguments)?,
        Task::Lint => lint::run()?,
        Task::Sysroot { target } => println!("{}", sysroot::for_target(&target)?.display()),
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    execute(Task::parse()).unwrap_or_else(|error| ocaml_riot::report(&error))
}
