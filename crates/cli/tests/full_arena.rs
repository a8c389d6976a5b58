//! The library stays whole wherever `Out_of_memory` or `Stack_overflow` strikes.
//!
//! Each program in `tests/full-arena` sweeps some functions with `sweep.ml`, and prints a verdict
//! for each. Where the calls and allocations are depends on the optimiser, so it runs in three ways.

mod common;

use std::fs::{self, File};
use std::process::Command;

use common::{free_port, ocaml_riot, transcript, with_ocaml5};
use testkit::root;

fn sweep(name: &str) {
    sweep_with(name, ocaml_riot);
}

fn sweep_with(name: &str, ocaml_riot: impl Fn(&str) -> Command) {
    let path = format!("tests/full-arena/{name}");
    let expected = fs::read_to_string(root().join(format!("{path}.expected"))).unwrap();
    let mut run = format!("run --quiet tests/full-arena/sweep.ml {path}.ml");
    if root().join(format!("{path}.sim")).exists() {
        run += &format!(" --script {path}.sim");
    }
    for options in ["6K", "6K --disable inline", "36K --disable analysis"] {
        let run = format!("{run} --memory {options}");
        assert_eq!(transcript(with_ocaml5(ocaml_riot(&run))), expected, "{run}");
    }
    if !name.starts_with("ocaml5") {
        let run = format!("{run} --memory 6K");
        assert_eq!(transcript(ocaml_riot(&run)), expected, "{run}");
    }
}

/// The program reads its server's port on standard input.
#[test]
fn network() {
    let (port, input) = (free_port(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&input, format!("{port}\n")).unwrap();
    sweep_with("network", |run| {
        let mut command = ocaml_riot(&format!("{run} --virtual-time --coap-port {port}"));
        command.stdin(File::open(&input).unwrap());
        command
    });
}

#[test]
fn tcp() {
    sweep_with("tcp", |run| ocaml_riot(&format!("{run} --virtual-time")));
}

#[test]
fn files() {
    for name in ["files", "ocaml5_files"] {
        let folder = tempfile::tempdir().unwrap();
        sweep_with(name, |run| {
            let mut command = ocaml_riot(run);
            command.arg("--files").arg(folder.path());
            command
        });
    }
}

#[test]
fn handles() {
    sweep("handles");
}

#[test]
fn events() {
    sweep("events");
}

#[test]
fn ocaml5_fibers() {
    sweep("ocaml5_fibers");
}

#[test]
fn an_uncaught_exception_is_named_once_however_little_room_its_printer_has() {
    let input = tempfile::NamedTempFile::new().unwrap();
    for (cells, backtrace) in [
        (0, "none"),
        (0, "names"),
        (5, "none"),
        (20, "names"),
        (200, "none"),
    ] {
        fs::write(&input, format!("{cells}\n")).unwrap();
        let mut run = ocaml_riot(&format!(
            "run tests/full-arena/uncaught.ml --memory 8K --backtrace {backtrace}"
        ));
        run.stdin(input.reopen().unwrap());
        let transcript = transcript(run);
        let names = [
            format!("sensor {cells}\n"),
            format!("Uncaught.Sensor({cells})\n"),
        ];
        let counts = names.map(|name| {
            transcript
                .matches(&format!("Fatal error: exception {name}"))
                .count()
        });
        assert!(
            counts[0] + counts[1] == 1 && transcript.ends_with("exit 2\n"),
            "{transcript}"
        );
    }
}
