//! Running other programs. One that is missing is named, with the way to get it.

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};

use anyhow::{Error, Result, ensure};

use crate::interrupt::{self, Transient};

/// Runs `command` to its end and collects its output, whatever its exit status.
pub fn output(command: &mut Command) -> Result<Output> {
    let output = if interrupt::is_watched() {
        // A tool that is ended may leave its own temporary files, so they go in a folder of ours.
        let scratch = Transient::folder()?;
        command.env("TMPDIR", scratch.path()).stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        interrupt::supervise(command, Child::wait_with_output)
    } else {
        command.output()
    };
    output.map_err(|cause| not_started(command, &cause))
}

/// Runs `command` to its end, with its output on ours.
pub(crate) fn status(command: &mut Command) -> Result<ExitStatus> {
    interrupt::supervise(command.stdin(Stdio::null()), |mut child| child.wait())
        .map_err(|cause| not_started(command, &cause))
}

/// Runs `command` and returns its standard output. A failure carries its standard error.
pub fn run(command: &mut Command) -> Result<String> {
    let output = output(command)?;
    ensure!(
        output.status.success(),
        "{} failed ({})\n{}",
        command.get_program().display(),
        output.status,
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Why a program could not be started.
#[derive(Debug)]
pub(crate) struct NotStarted {
    pub cause: ErrorKind,
    message: String,
}

impl fmt::Display for NotStarted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for NotStarted {}

/// The error for a `command` that could not be started.
pub fn not_started(command: &Command, cause: &io::Error) -> Error {
    Error::new(NotStarted {
        cause: cause.kind(),
        message: explain(Path::new(command.get_program()), cause),
    })
}

fn explain(program: &Path, cause: &io::Error) -> String {
    if cause.kind() != ErrorKind::NotFound {
        return format!("cannot run {}: {cause}", program.display());
    }
    let remedy = match program.file_name().and_then(|name| name.to_str()) {
        Some("ocamlc" | "ocamllex" | "ocamlyacc") => {
            "install OCaml 4.12 to 5.4 (`apt install ocaml`, or with opam), or set OCAMLC to its ocamlc"
        }
        Some("ocamlfind") => {
            "install findlib (`apt install ocaml-findlib`, or `opam install ocamlfind`)"
        }
        Some("dune") => "install dune (`apt install ocaml-dune`, or `opam install dune`)",
        Some("qemu-system-arm") => "install QEMU (`apt install qemu-system-arm`)",
        Some("qemu-system-riscv32") => "install QEMU (`apt install qemu-system-misc`)",
        Some("qemu-arm") => "install QEMU's user-mode emulators (`apt install qemu-user`)",
        Some("time") => "install GNU time (`apt install time`)",
        Some("arm-none-eabi-gcc") => "install GCC for Arm (`apt install gcc-arm-none-eabi`)",
        _ => "install it, or correct its path",
    };
    format!("{} was not found\nhelp: {remedy}", program.display())
}
