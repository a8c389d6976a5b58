//! The folder in which a test builds, signs and runs its programs.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use ocaml_riot::tool;
use tempfile::TempDir;
use testkit::root;

use crate::common::{Running, ocaml_riot, transcript};

/// A folder with the keys `own` and `other`, in which the application is `node`.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        for arguments in [
            "genpkey -algorithm ed25519 -out own.pem",
            "genpkey -algorithm ed25519 -out other.pem",
            "pkey -in own.pem -pubout -out public.pem",
        ] {
            let mut openssl = Command::new("openssl");
            tool::run(openssl.current_dir(&desk.0).args(arguments.split(' '))).unwrap();
        }
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = ocaml_riot(arguments);
        command.current_dir(&self.0);
        command
    }

    pub fn say(&self, arguments: &str) -> String {
        transcript(self.command(arguments))
    }

    /// Makes `NAME/node` of `tests/updates/node.ml`. It runs `own` when it is told to.
    pub fn node(&self, name: &str, own: &str) {
        let main = fs::read(root().join("tests/updates/node.ml")).unwrap();
        self.write(&format!("{name}/node/main.ml"), main);
        let version = format!("let name = {name:?}\nlet own () = {own}\n");
        self.write(&format!("{name}/node/version.ml"), version);
    }

    pub fn pack(&self, name: &str, options: &str) -> Vec<u8> {
        let said = self.say(&format!("pack {name}/node {options} -o {name}.update"));
        assert_eq!(said, "exit 0\n");
        fs::read(self.path(&format!("{name}.update"))).unwrap()
    }

    /// The standard output and the status of a run of `one/node` that keeps its flash.
    pub fn run(&self, options: &str, input: &[&[u8]]) -> String {
        self.write("input", input.concat());
        let mut run = self.command(&format!("run one/node --flash flash {options}"));
        let output = run
            .stdin(File::open(self.path("input")).unwrap())
            .output()
            .unwrap();
        let status = output.status.code().unwrap();
        format!("{}exit {status}\n", String::from_utf8_lossy(&output.stdout))
    }

    /// Starts a command whose output goes to the file `log`.
    pub fn start(&self, arguments: &str, log: &str) -> Running {
        let log = File::create(self.path(log)).unwrap();
        let mut command = self.command(arguments);
        command
            .stdin(Stdio::piped())
            .stdout(log.try_clone().unwrap());
        Running(command.stderr(log).spawn().unwrap())
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    pub fn await_that(&self, log: &str, holds: impl Fn(&str) -> bool) {
        let since = Instant::now();
        while !holds(&self.read(log)) {
            assert!(since.elapsed().as_secs() < 60, "{}", self.read(log));
            thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn await_text(&self, log: &str, text: &str) {
        self.await_that(log, |log| log.contains(text));
    }

    pub fn start_board(&self, arguments: &str) -> Running {
        let board = self.start(&format!("run --serial port {arguments}"), "board.log");
        self.await_that("board.log", |_| self.path("port").exists());
        board
    }
}

pub const KEYED: &str = "--update-key public.pem";
