//! `examples/self-test` on the simulated board: what it demands of a real one holds here too.

mod common;

use std::fs::{self, File};
use std::net::UdpSocket;
use std::process::Command;

use common::{ocaml_riot, transcript, with_ocaml5};
use testkit::root;

/// What the self-test prints if it gets this line, with a folder for files and a port of its own.
fn run(mut command: Command, line: impl FnOnce(u16) -> String) -> String {
    let (files, input) = (
        tempfile::tempdir().unwrap(),
        tempfile::NamedTempFile::new().unwrap(),
    );
    let port = UdpSocket::bind("[::1]:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    fs::write(&input, line(port) + "\n").unwrap();
    command
        .args([
            "--quiet",
            "--virtual-time",
            "--memory",
            "16K",
            "--coap-port",
            &port.to_string(),
        ])
        .arg("--files")
        .arg(files.path())
        .stdin(File::open(&input).unwrap());
    let transcript = transcript(command);
    assert_eq!(fs::read_dir(&files).unwrap().count(), 0, "files are left");
    transcript
}

/// The first word of each check that was skipped, once all the others have passed.
fn skipped(command: Command) -> Vec<String> {
    let transcript = run(command, |port| format!("test port {port}"));
    assert!(
        transcript.contains("\nPASSED: ") && transcript.ends_with("exit 0\n"),
        "{transcript}"
    );
    let names = transcript
        .lines()
        .filter_map(|line| line.strip_prefix("skip "));
    names
        .map(|name| name.split([' ', ':']).next().unwrap().into())
        .collect()
}

#[test]
fn it_passes_with_every_jumper() {
    // One folder with the files of both, which is what the Makefile builds on OCaml 5.
    let (example, all) = (
        root().join("examples/self-test"),
        tempfile::tempdir().unwrap(),
    );
    for folder in [example.join("ocaml5"), example] {
        for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            if file.path().is_file() {
                fs::copy(file.path(), all.path().join(file.file_name())).unwrap();
            }
        }
    }
    let mut command = with_ocaml5(ocaml_riot("run --script examples/self-test/board.sim"));
    command.arg(all.path());
    assert_eq!(
        skipped(command),
        ["Pwm.set", "Pwm", "Pwm.close", "Stack", "Stack", "Stack"]
    );
}

#[test]
fn a_bare_board_skips_what_needs_wires() {
    let skipped = skipped(ocaml_riot("run examples/self-test"));
    for name in ["Gpio.on_edge", "Uart.on_line", "I2c.read"] {
        assert!(skipped.iter().any(|it| it == name), "{name} in {skipped:?}");
    }
}

#[test]
fn a_wrong_value_fails_it() {
    let script = tempfile::NamedTempFile::new().unwrap();
    fs::write(&script, "sensor NRF_TEMP 300").unwrap();
    let mut command = ocaml_riot("run examples/self-test --script");
    command.arg(script.path());
    let transcript = run(command, |_| "test without Coap".into());
    for passage in [
        "\nFAIL Saul.read gives one to three plausible values: Failure(\"got 300, not -40 to 125\")\n",
        "\nskip Coap carries blocks both ways: as typed\n",
        " ok, 1 failed, ",
        " skipped\nexit 1\n",
    ] {
        assert!(transcript.contains(passage), "{passage} in {transcript}");
    }
}

#[test]
fn a_reset_starts_it_again() {
    for line in ["reboot", "watchdog"] {
        // The second start reads a line too.
        let transcript = run(ocaml_riot("run examples/self-test"), |_| {
            format!("{line}\ncrash")
        });
        assert!(
            transcript.contains("should start again.\nSelf-test on simulator")
                && transcript.contains("Carrying(1, \"on purpose\")"),
            "{transcript}"
        );
    }
}
