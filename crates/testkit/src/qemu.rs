//! Runs firmware in QEMU, with the program's standard streams and exit status as QEMU's own.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use anyhow::{Result, bail};
use ocaml_riot::tool;
use wait_timeout::ChildExt;

use crate::firmware::Cpu;

/// The exit status of firmware that met a hard fault or a panic.
pub const FAULT: i32 = 70;

/// The command that runs the firmware `elf`.
pub fn command(cpu: Cpu, elf: &Path) -> Command {
    let (emulator, machine) = cpu.emulator();
    let mut qemu = Command::new(emulator);
    qemu.args(machine.split(' '));
    qemu.args(["-display", "none", "-serial", "none", "-monitor", "none"]);
    qemu.args(["-semihosting-config", "enable=on,target=native"]);
    qemu.arg("-kernel").arg(elf);
    qemu
}

/// `path` as the value in one of QEMU's comma-separated options.
pub(crate) fn option_value(path: &Path) -> String {
    path.display().to_string().replace(',', ",,")
}

/// Runs `command` on `input`. One that takes longer than `limit` is ended, and is an error.
pub fn run(command: &mut Command, input: &[u8], limit: Duration) -> Result<Output> {
    let [mut stdin, stdout, stderr] = [
        tempfile::tempfile()?,
        tempfile::tempfile()?,
        tempfile::tempfile()?,
    ];
    stdin.write_all(input)?;
    stdin.rewind()?;
    command
        .stdin(stdin)
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let mut child = command
        .spawn()
        .map_err(|cause| tool::not_started(command, &cause))?;
    let Some(status) = child.wait_timeout(limit)? else {
        child.kill()?;
        child.wait()?;
        bail!("still running after {} s", limit.as_secs());
    };
    Ok(Output {
        status,
        stdout: content(stdout)?,
        stderr: content(stderr)?,
    })
}

fn content(mut file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
