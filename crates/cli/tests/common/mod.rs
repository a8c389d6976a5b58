//! Running the command as a user would.

#![allow(dead_code, reason = "each test file uses a part")]

use std::fs;
use std::process::{Command, Stdio};

use xtask::toolchains::{Toolchain, Version};

/// The command at the checkout's root, with the installed OCaml.
pub fn ocaml_riot(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ocaml-riot"));
    command
        .current_dir(xtask::root())
        .args(arguments.split_whitespace())
        .stdin(Stdio::null());
    command
}

pub fn with_ocaml5(mut command: Command) -> Command {
    let toolchain = Toolchain::host(Version::V5_3).unwrap();
    command.env("OCAMLC", toolchain.tool("ocamlc"));
    command
}

/// Both streams in the order of their writing, and the exit status.
pub fn transcript(mut command: Command) -> String {
    let log = tempfile::NamedTempFile::new().unwrap();
    let file = log.reopen().unwrap();
    let status = command
        .stdout(file.try_clone().unwrap())
        .stderr(file)
        .status()
        .unwrap();
    format!(
        "{}exit {}\n",
        fs::read_to_string(log).unwrap(),
        status.code().unwrap()
    )
}
