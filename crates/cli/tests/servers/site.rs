//! A folder that is both the board's files and the home of Debian's servers, and their processes.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use ocaml_riot::tool;
use tempfile::TempDir;
use testkit::{root, toolchains};

use crate::common::{Running, ocaml_riot, transcript};

pub struct Site(TempDir);

pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed().as_secs() < 300, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

impl Site {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with_certificates() -> Self {
        let site = Self::new();
        let script = root().join("tests/servers/certificates.sh");
        tool::run(Command::new("sh").arg(script).current_dir(&site.0)).unwrap();
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.path(name), text).unwrap();
    }

    /// A free port, which is noted in `NAME.port`. It lies below those that the system hands out,
    /// so that nothing takes it while its server is away.
    pub fn port(&self, name: &str) -> u16 {
        let is_free = |&port: &u16| {
            ["::1", "127.0.0.1"]
                .iter()
                .all(|&it| TcpListener::bind((it, port)).is_ok())
        };
        let port = (0..)
            .map(|_| fastrand::u16(10_000..32_000))
            .find(is_free)
            .unwrap();
        self.write(&format!("{name}.port"), port.to_string());
        port
    }

    /// One of the programs of [`toolchains::servers`].
    pub fn tool(&self, program: &str) -> Command {
        let servers = toolchains::servers().unwrap();
        let libraries = testkit::files(&servers.join("usr/lib")).unwrap();
        let mut command = Command::new(servers.join(program));
        command.env("LD_LIBRARY_PATH", std::env::join_paths(libraries).unwrap());
        command.current_dir(&self.0).stdin(Stdio::null());
        command
    }

    /// Starts a server, and waits until it listens on the TCP `port`, if there is one.
    pub fn start(&self, server: &mut Command, port: Option<u16>) -> Running {
        let log = File::create(self.path("server.log")).unwrap();
        let mut server = Running(server.stderr(log).spawn().unwrap());
        until("the server", || {
            let log = || fs::read_to_string(self.path("server.log")).unwrap();
            assert!(server.0.try_wait().unwrap().is_none(), "{}", log());
            port.is_none_or(|port| TcpStream::connect(("::1", port)).is_ok())
        });
        server
    }

    /// Each listener has a name and its settings. The last one's port is awaited.
    pub fn broker(&self, listeners: &[(&str, String)]) -> Running {
        let (mut settings, mut port) = (String::from("user root\nper_listener_settings true\n"), 0);
        settings += "set_tcp_nodelay true\n";
        for (name, own) in listeners {
            port = self.port(name);
            for address in ["127.0.0.1", "::1"] {
                settings += &format!("listener {port} {address}\nallow_anonymous true\n{own}\n");
            }
        }
        self.write("broker.conf", settings);
        self.restart_broker(port)
    }

    pub fn restart_broker(&self, port: u16) -> Running {
        self.start(
            self.tool("usr/sbin/mosquitto").args(["-c", "broker.conf"]),
            Some(port),
        )
    }

    pub fn program(&self, name: &str, options: &str) -> Command {
        let sources =
            format!("tests/board/check.ml tests/servers/setup.ml tests/servers/{name}.ml");
        let mut command = ocaml_riot(&format!("run {sources} --quiet {options}"));
        command.arg("--files").arg(self.0.path());
        command
    }

    pub fn expect(&self, name: &str, command: Command) {
        let (found, path) = (
            transcript(command),
            root().join(format!("tests/servers/{name}.expected")),
        );
        let expected = fs::read_to_string(path).unwrap_or_default();
        assert!(found == expected + "exit 0\n", "{name} printed:\n{found}");
    }

    pub fn check(&self, name: &str, options: &str) {
        self.expect(name, self.program(name, options));
    }
}
