//! Programs as bare-metal firmware in QEMU.

use std::fs;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use ocaml_riot_compiler::Compiled;
use testkit::firmware::{Cpu, Job, Linker, Untrimmed, compile};
use testkit::qemu;

use crate::outcome::Outcome;
use crate::program::Program;

const LIMIT: Duration = Duration::from_secs(300);

/// The whole VM for `cpu`, built on first use.
fn untrimmed(cpu: Cpu) -> Result<&'static Untrimmed> {
    static BUILT: [OnceLock<Result<Untrimmed>>; Cpu::ALL.len()] = [const { OnceLock::new() }; _];
    let built = BUILT[cpu as usize].get_or_init(|| Untrimmed::new(&Linker::new(cpu)?));
    built.as_ref().map_err(|error| anyhow!("{error:#}"))
}

/// Runs one image on the whole VM of every CPU, and lets `check` judge each outcome.
pub fn on_every_cpu(
    program: &Program,
    memory: u32,
    check: impl Fn(Outcome) -> Result<()>,
) -> Result<()> {
    let image = compile(&fs::read(program.bytecode()?)?)?.image();
    let job = Job {
        input: &program.stdin,
        memory,
        stress: false,
        limit: LIMIT,
    };
    Cpu::ALL.into_iter().try_for_each(|cpu| {
        let output = untrimmed(cpu)?.run(|flash, ram| image.link(flash, ram), &job)?;
        check(output.into()).with_context(|| format!("on {cpu}"))
    })
}

/// Builds the program's own VM, as for a device, and runs that.
pub fn trimmed(program: &Program, memory: u32, cpu: Cpu) -> Result<Outcome> {
    let compiled = compile(&fs::read(program.bytecode()?)?)?;
    built(&compiled, &program.stdin, memory, cpu)
}

pub fn built(compiled: &Compiled, input: &[u8], memory: u32, cpu: Cpu) -> Result<Outcome> {
    let folder = tempfile::tempdir()?;
    let elf = folder.path().join("trimmed.elf");
    Linker::new(cpu)?.build(compiled, memory, &elf)?;
    Ok(qemu::run(&mut qemu::command(cpu, &elf), input, LIMIT)?.into())
}
