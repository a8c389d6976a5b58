//! Programs that use the `Riot` library, on the simulated board.
//!
//! `tests/board/NAME.expected` is all that `NAME.ml` prints under `NAME.sim`, and its exit status.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use xtask::toolchains::{Toolchain, Version};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The command at the checkout's root, with the installed OCaml.
fn ocaml_riot(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ocaml-riot"));
    command
        .current_dir(root())
        .args(arguments.split_whitespace())
        .stdin(Stdio::null());
    command
}

fn with_ocaml5(mut command: Command) -> Command {
    command.env(
        "OCAMLC",
        Toolchain::host(Version::V5_3).unwrap().tool("ocamlc"),
    );
    command
}

/// Both streams in the order of their writing, and the exit status.
fn transcript(mut command: Command) -> String {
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

fn case(name: &str, options: &str) {
    let path = format!("tests/board/{name}");
    let mut arguments = match root().join(&path).is_dir() {
        true => format!("run {path} {options}"),
        false => format!("run tests/board/check.ml {path}.ml {options}"),
    };
    if root().join(format!("{path}.sim")).exists() {
        arguments += &format!(" --script {path}.sim");
    }
    let expected = fs::read_to_string(root().join(format!("{path}.expected"))).unwrap();
    assert_eq!(
        transcript(with_ocaml5(ocaml_riot(&arguments))),
        expected,
        "on OCaml 5"
    );
    if !name.starts_with("ocaml5") {
        assert_eq!(transcript(ocaml_riot(&arguments)), expected);
    }
}

macro_rules! cases {
    ($($name:ident: $options:literal,)*) => {$(
        #[test]
        fn $name() {
            case(stringify!($name), $options);
        }
    )*};
}

cases! {
    burst: "--memory 4K",
    buses: "--gc-stress",
    c_externals: "--memory 4K",
    debounce: "--gc-stress",
    handler_exception: "--backtrace none",
    ocaml5_fiber_memory: "--memory 64K",
    ocaml5_fibers: "--backtrace none --gc-stress",
    pins: "--gc-stress",
    resets: "",
    saul: "--gc-stress",
    serial: "--gc-stress",
    sleeping_handler: "--gc-stress",
    timers: "--gc-stress",
    wraps: "--memory 4K",
}

fn example(name: &str, options: &str) -> Command {
    let mut command = ocaml_riot(&format!("run examples/{name} --memory 8K {options}"));
    let script = root().join("examples").join(name).join("board.sim");
    if script.exists() {
        command.arg("--script").arg(script);
    }
    command
}

#[test]
fn examples_do_what_they_say() {
    for (name, options, expected) in [
        (
            "hello",
            "--for 1.5s",
            "Hello from OCaml on simulator, 0 s after the start\nHello from OCaml on simulator, 1 s after the start\n",
        ),
        (
            "blinky",
            "--for 600ms",
            "[     0.000 s] LED0 on\n[     0.250 s] LED0 off\n[     0.500 s] LED0 on\n",
        ),
        (
            "sensors",
            "--for 1s",
            "5 SAUL devices\n  Led Red: 0 \n  Led Green: 0 \n  Led Blue: 0 \n  Button 1: 0 \n  NRF_TEMP: 21.5 °C\n",
        ),
        (
            "button",
            "--quiet",
            "Press the button.\npress 1\npress 2\npress 3\n",
        ),
        ("native-crc", "--for 500ms", "CRC 427d in 1 us\n"),
        ("i2c-sensor", "", "25.25 °C\n-25.00 °C\nno acknowledge\n"),
        (
            "c-external",
            "",
            "channel 1 reads 1.65 V\nchannel 7: no such channel\nFletcher-16 of abcde is c8f0, or 51440\n",
        ),
        (
            "dune-json",
            "--for 1s",
            "{\"board\":\"simulator\",\"uptime_ms\":0,\"celsius\":21.5}\n",
        ),
    ] {
        assert_eq!(
            transcript(example(name, options)),
            format!("{expected}exit 0\n"),
            "{name}"
        );
    }
    assert_eq!(
        transcript(with_ocaml5(example("fibers", "--quiet"))),
        "nothing for a second\npressed at 1500 ms\npressed at 1800 ms\nnothing for a second\nexit 0\n"
    );
}

#[test]
fn the_hosts_input_reaches_the_program_in_either_time() {
    let scratch = tempfile::tempdir().unwrap();
    let (input, program) = (scratch.path().join("input"), scratch.path().join("main.ml"));
    fs::write(&input, "one\ntwo\n").unwrap();
    fs::write(&program, "let _ = Riot.Console.on_line print_endline").unwrap();
    for time in ["", "--real-time"] {
        let mut echo = example("echo", time);
        echo.stdin(File::open(&input).unwrap());
        assert_eq!(transcript(echo), "Type a line.\nONE\nTWO\nexit 0\n");
        let mut handler = ocaml_riot(&format!("run --quiet {time}"));
        handler.arg(&program).stdin(File::open(&input).unwrap());
        assert_eq!(transcript(handler), "one\ntwo\nexit 0\n");
    }
}

#[test]
fn a_waveform_has_each_change_at_its_time() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut command = example("button", "--quiet --for 1001ms");
    command.arg("--vcd").arg(file.path());
    assert_eq!(transcript(command), "Press the button.\npress 1\nexit 0\n");
    let waveform = fs::read_to_string(file).unwrap().replace('\n', " ");
    assert!(
        waveform.contains("$var wire 1 ! LED0 $end $var wire 1 \" P1_0 $end"),
        "{waveform}"
    );
    assert!(
        waveform.contains("#1000000 0\" ") && waveform.contains("#1000200 1\" "),
        "{waveform}"
    );
    assert!(waveform.ends_with("#1001000 "), "{waveform}");
}

#[test]
fn what_cannot_run_says_why() {
    for (arguments, cause) in [
        (
            "run examples/rust-external",
            "the simulator cannot run the program's externals",
        ),
        (
            "run examples/blinky --script examples/blinky/main.ml",
            "examples/blinky/main.ml: line 1: expected a command",
        ),
        (
            "riot check-externals examples/c-external",
            "externals that nothing defines: ",
        ),
        ("new examples/blinky", "exists and is not empty"),
    ] {
        let transcript = transcript(ocaml_riot(arguments));
        assert!(
            transcript.contains(cause) && transcript.ends_with("exit 1\n"),
            "{transcript}"
        );
    }
}

#[test]
fn a_program_asks_riot_only_for_what_it_reaches() {
    for (name, features) in [
        ("blinky", "led riot timer"),
        ("echo", "riot stdin"),
        ("i2c-sensor", "event i2c riot timer"),
        ("c-external", "foreign riot"),
    ] {
        let command = ocaml_riot(&format!("riot features examples/{name}"));
        assert_eq!(transcript(command), format!("{features}\nexit 0\n"));
    }
}

#[test]
fn a_new_application_runs() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("my \"node\"");
    assert!(
        ocaml_riot("new")
            .arg(&folder)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(
        fs::read_to_string(folder.join("Makefile"))
            .unwrap()
            .starts_with("APPLICATION = my__node_\n")
    );
    let mut run = ocaml_riot("run --quiet --for 2.5s");
    run.arg(&folder);
    assert_eq!(
        transcript(run),
        "tick 1 on simulator\ntick 2 on simulator\nexit 0\n"
    );
}

#[test]
fn the_library_and_the_examples_have_no_warnings() {
    // All but those that ask for a style: fragile matches, disambiguation by type, shadowing opens and .mli files.
    let strict = "_,w=+a-4-40-41-42-44-45-70,warn-error=+a";
    let cache = tempfile::tempdir().unwrap();
    for example in fs::read_dir(root().join("examples")).unwrap() {
        let example = example.unwrap().path();
        let mut command = ocaml_riot("riot features");
        if example.ends_with("fibers") {
            command = with_ocaml5(command);
        }
        command
            .arg(&example)
            .env("OCAMLPARAM", strict)
            .env("XDG_CACHE_HOME", cache.path());
        let transcript = transcript(command);
        assert!(transcript.ends_with("exit 0\n"), "{transcript}");
    }
    let mut dune = Command::new("dune");
    dune.args(["build", "--root", "ocaml-lib", "--build-dir"])
        .arg(cache.path().join("dune"));
    assert!(
        dune.arg("@install")
            .current_dir(root())
            .output()
            .unwrap()
            .status
            .success()
    );
}
