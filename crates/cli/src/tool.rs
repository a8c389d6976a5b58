//! Running other programs. One that is missing is named, with the way to get it.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Error, Result, anyhow, ensure};

/// Runs `command` to its end and collects its output, whatever its exit status.
pub fn output(command: &mut Command) -> Result<Output> {
    command
        .output()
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

/// The error for a `command` that could not be started.
pub fn not_started(command: &Command, cause: &io::Error) -> Error {
    let program = Path::new(command.get_program());
    if cause.kind() != ErrorKind::NotFound {
        return anyhow!("cannot run {}: {cause}", program.display());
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
        Some("arm-none-eabi-gcc") => "install GCC for Arm (`apt install gcc-arm-none-eabi`)",
        _ => "install it, or correct its path",
    };
    anyhow!("{} was not found\nhelp: {remedy}", program.display())
}
