//! UDP, CoAP and files on the simulated board. All traffic stays on the loopback interface.
//!
//! `tests/network/NAME.expected` is all that `NAME.ml` prints. These programs talk to themselves,
//! in virtual time. The last tests talk to libcoap's client and server.

mod common;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use common::{Running, free_port, ocaml_riot, transcript, with_ocaml5};
use tempfile::TempDir;
use testkit::root;

/// A folder for a board's files, and a free port, which its program reads on standard input.
struct Board {
    scratch: TempDir,
    port: u16,
}

impl Board {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let port = free_port();
        fs::write(scratch.path().join("port"), format!("{port}\n")).unwrap();
        Self { scratch, port }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn run(&self, arguments: &str) -> Command {
        let mut command = ocaml_riot(&format!("run {arguments}"));
        command.arg("--files").arg(self.path("files"));
        command.args(["--coap-port", &self.port.to_string(), "--memory", "32K"]);
        command.stdin(File::open(self.path("port")).unwrap());
        command
    }

    fn check(&self, name: &str, options: &str) {
        let sources = format!("tests/board/check.ml tests/network/wire.ml tests/network/{name}.ml");
        let mut command = self.run(&format!("{sources} --quiet {options}"));
        if name.starts_with("ocaml5") {
            command = with_ocaml5(command);
        }
        let expected = fs::read_to_string(root().join(format!("tests/network/{name}.expected")));
        assert_eq!(transcript(command), expected.unwrap() + "exit 0\n");
    }

    /// Starts the example, and waits until it serves.
    fn start_node(&self) -> Running {
        let mut command = self.run("examples/coap-node --for 5min");
        let log = File::create(self.path("log")).unwrap();
        let mut node = Running(command.stdout(Stdio::piped()).stderr(log).spawn().unwrap());
        let mut lines = BufReader::new(node.0.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "Address: ::1"));
        node
    }

    /// What libcoap's client prints.
    fn ask(&self, options: &str, path: &str) -> String {
        let mut client = Command::new("coap-client-notls");
        client.args(["-B", "30"]).args(options.split_whitespace());
        let output = client
            .arg(format!("coap://[::1]:{}{path}", self.port))
            .output()
            .unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat());
        printed.unwrap().trim_end().to_owned()
    }
}

macro_rules! cases {
    ($($name:ident: $options:literal,)*) => {$(
        #[test]
        fn $name() {
            Board::new().check(stringify!($name), concat!("--virtual-time ", $options));
        }
    )*};
}

cases! {
    client: "",
    datagrams: "--gc-stress",
    endurance: "",
    files: "--gc-stress",
    greedy_handlers: "",
    groups: "--gc-stress",
    late_separate_responses_arrive: "",
    later_blocks_follow_accept: "",
    notifying_handlers_may_wait: "",
    observers: "--gc-stress",
    observers_under_pressure: "",
    ocaml5_concurrent_uploads_stay_apart: "",
    ocaml5_transfers: "",
    ocaml5_fibers: "",
    proxy_uri_is_answered_with_5_05: "",
    renewed_observations_keep_their_place: "",
    repeated_responses_are_acknowledged_again: "",
    server: "--gc-stress",
    slow_get_runs_once: "",
    streaming: "--gc-stress",
}

#[test]
fn a_server_has_no_code_for_requests_or_needless_observers() {
    let board = Board::new();
    let size = |program: &Path| {
        let mut command = ocaml_riot("size --top 1000");
        command.arg(program);
        transcript(command)
    };
    let hello = r#"Riot.Coap.(serve [ resource "/" ~get:(fun _ -> content "hello") ])"#;
    fs::write(board.path("hello.ml"), format!("let _ = {hello}")).unwrap();
    let (plain, observable) = (
        size(&board.path("hello.ml")),
        size(&root().join("examples/coap-node")),
    );
    let observers = "Riot_coap_observers.evict";
    assert!(plain.contains("riot_coap_send") && !plain.contains(observers));
    assert!(observable.contains(observers) && !observable.contains("riot_coap_ask"));
}

#[test]
fn libcoap_discovers_reads_writes_and_observes_the_example() {
    let board = Board::new();
    let node = board.start_node();
    let links = "</sensors>;title=\"SAUL readings\";obs,</led>;obs,</interval>";
    assert_eq!(board.ask("", "/.well-known/core"), links);
    assert_eq!(board.ask("-b 16", "/.well-known/core"), links);
    assert_eq!(board.ask("-m put -e 1", "/led"), "");
    assert!(
        fs::read_to_string(board.path("log"))
            .unwrap()
            .contains("LED0 on")
    );
    assert!(board.ask("", "/sensors").contains("Led Red: 1\n"));
    assert!(board.ask("-m put -e soon", "/interval").starts_with("4.00"));
    assert_eq!(
        board.ask("-m put -b 16 -e 00000000000000000001", "/interval"),
        ""
    );
    assert!(board.ask("-s 4", "/sensors").matches("NRF_TEMP").count() >= 2);
    drop(node);
    let _node = board.start_node();
    assert_eq!(board.ask("", "/interval"), "1");
}

#[test]
fn the_client_reads_writes_and_observes_libcoap() {
    let board = Board::new();
    let mut server = Command::new("coap-server-notls");
    server.args(["-A", "::1", "-p", &board.port.to_string()]);
    let _server = Running(server.spawn().unwrap());
    board.check("libcoap", "--for 1min");
}
