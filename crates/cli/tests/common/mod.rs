//! Running the command as a user would.

#![allow(dead_code, reason = "each test file uses a part")]

use std::fs;
use std::net::UdpSocket;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;
use testkit::toolchains::{Toolchain, Version};

/// A process that is killed when this is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// The command at the checkout's root, with the installed OCaml.
pub fn ocaml_riot(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ocaml-riot"));
    command
        .current_dir(testkit::root())
        .args(arguments.split_whitespace())
        .stdin(Stdio::null());
    command
}

pub fn with_ocaml5(mut command: Command) -> Command {
    let toolchain = Toolchain::host(Version::V5_3).unwrap();
    command.env("OCAMLC", toolchain.tool("ocamlc"));
    command
}

/// A UDP port of the loopback interface that neither version of IP has in use.
pub fn free_port() -> u16 {
    loop {
        let socket = UdpSocket::bind("[::1]:0").unwrap();
        let port = socket.local_addr().unwrap().port();
        if UdpSocket::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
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

/// A folder to run the command in, with a cache and temporary files of its own.
pub struct Home(TempDir);

impl Home {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let home = Self(TempDir::new().unwrap());
        fs::create_dir(home.path("tmp")).unwrap();
        files.iter().for_each(|(name, text)| home.write(name, text));
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Writes a file that may be run.
    pub fn script(&self, name: &str, text: &str) {
        self.write(name, text);
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = ocaml_riot(arguments);
        command
            .current_dir(&self.0)
            .env("XDG_CACHE_HOME", self.path("cache"))
            .env("TMPDIR", self.path("tmp"));
        command
    }
}
