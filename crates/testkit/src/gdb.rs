//! Runs firmware in QEMU under GDB, with the OCaml commands that `make debug` gives an application.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use ocaml_riot::tool;
use tempfile::TempDir;

use crate::firmware::Cpu;
use crate::{qemu, root};

/// An emulator that waits at reset for GDB. It ends when this is dropped.
pub struct Target {
    qemu: Child,
    folder: TempDir,
}

impl Target {
    /// The program has no input, and its output goes to `output`.
    pub fn start(cpu: Cpu, elf: &Path, output: impl Fn() -> Stdio) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let socket = folder.path().join("gdb");
        let mut command = qemu::command(cpu, elf);
        command.args([
            "-S",
            "-gdb",
            &format!("unix:{},server=on,wait=off", qemu::option_value(&socket)),
        ]);
        // Ctrl-C is for GDB alone.
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let qemu = command
            .stdin(Stdio::null())
            .stdout(output())
            .stderr(output())
            .spawn();
        let mut target = Self {
            qemu: qemu.map_err(|cause| tool::not_started(&command, &cause))?,
            folder,
        };
        while !socket.exists() {
            ensure!(
                target.qemu.try_wait()?.is_none(),
                "QEMU could not start {}",
                elf.display()
            );
            sleep(Duration::from_millis(10));
        }
        Ok(target)
    }

    pub fn gdb(&self, elf: &Path) -> Command {
        let mut gdb = Command::new("gdb-multiarch");
        gdb.args(["--quiet", "--nx", "-x"])
            .arg(root().join("pkg/ocaml_vm/ocaml_gdb.py"));
        gdb.arg(elf).arg("-ex").arg(format!(
            "target remote {}",
            self.folder.path().join("gdb").display()
        ));
        gdb
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        // It may have ended with its program.
        let _ = self.qemu.kill();
        let _ = self.qemu.wait();
    }
}

/// Debugs `elf` at the terminal.
pub fn debug(cpu: Cpu, elf: &Path, arguments: &[OsString]) -> Result<()> {
    let target = Target::start(cpu, elf, Stdio::inherit)?;
    // Ctrl-C stops the program, and must not end this process.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Default::default())?;
    let mut gdb = target.gdb(elf);
    let status = gdb.args(arguments).status();
    ensure!(
        status
            .map_err(|cause| tool::not_started(&gdb, &cause))?
            .success(),
        "GDB failed"
    );
    Ok(())
}
