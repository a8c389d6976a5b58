//! Programs that use the `Riot` library, on the simulated board.
//!
//! `tests/board/NAME.expected` is all that `NAME.ml` prints under `NAME.sim`, and its exit status.

mod common;

use std::fs::{self, File};
use std::process::Command;

use common::{ocaml_riot, transcript, with_ocaml5};
use ocaml_riot::tool;
use testkit::root;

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
    binary_input: "",
    burst: "--memory 4K",
    buses: "--gc-stress",
    busy_loop: "--for 100ms --quiet",
    bytes_follow_the_whole_crlf: "",
    c_externals: "--memory 4K",
    crypto: "--gc-stress",
    debounce: "--gc-stress",
    handler_exception: "--backtrace none",
    ocaml5_cancelled_timeouts_wait_for_their_function: "--quiet",
    ocaml5_channels_keep_their_waiters_after_out_of_memory: "--memory 16K",
    ocaml5_fiber_memory: "--memory 64K",
    ocaml5_fibers: "--backtrace none --gc-stress",
    ocaml5_transactions: "--backtrace none --gc-stress",
    limits: "--backtrace none",
    long_lines: "",
    long_pauses: "--memory 32K",
    long_transfers: "--gc-stress",
    ocaml5_fibers_may_handle_a_stack_overflow: "--memory 16K",
    ocaml5_fibers_run_once_after_out_of_memory: "--memory 16K",
    ocaml5_nested_timeouts_release_the_bus: "",
    ocaml5_timeouts_pass_on_exceptions: "--gc-stress",
    lost_input: "",
    microseconds: "--quiet",
    overdue: "--quiet",
    overdue_microseconds: "--quiet",
    pins: "--gc-stress",
    power: "--quiet",
    read_gets_the_bytes_of_an_unfinished_line: "",
    resets: "",
    rtc: "--gc-stress",
    rtc_reset: "--quiet",
    saul: "--gc-stress",
    serial: "--gc-stress",
    sleeping_handler: "--gc-stress",
    stdlib_gets_the_bytes_of_an_unfinished_line: "--gc-stress",
    timers: "--gc-stress",
    unclaimed_pin: "--quiet",
    watchdog_reboot: "",
    with_closes_its_handle_after_out_of_memory: "--quiet --memory 16K",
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
fn the_thermostat_runs_for_sixty_days_in_16k() {
    let run = "run examples/thermostat --script examples/thermostat/board.sim --memory 16K";
    let transcript = transcript(ocaml_riot(run));
    for passage in [
        // 17 degrees for 8 hours, 20.5 for 1, 21.25 for 4, 20 for 1 and 22 for 10.
        "day 1 00:00  day 0: 8640 readings, 17.0 to 22.0 °C, mean 20.06, heated 180 min\n",
        "day 2 15:00  mode hold 23.0 °C\n[2d 15:00:00.000] P0.4 high\n",
        "[4d 06:30:20.000] LED0 on\nday 4 06:30  sensor failed: no acknowledge\n[4d 06:30:20.000] P0.4 low\n",
        "day 5 12:30  sensor failed: 128.0 °C is implausible\n",
        "day 29 17:30  heater on: 22.0 °C, target 22.5\n",
        "day 30 14:00  schedule 06:00 20.5 °C, 22:00 16.0 °C\n\
         error: the schedule has no such time\n\
         error: \"99\" is not a temperature from 5 to 30\n\
         error: \"25:00\" is not a time such as 06:30\n\
         error: no such command; try help\n",
        "day 40 09:00  21.2 °C, target 18.5, heater off, mode hold 18.5 °C\n",
        // One at the start and one every 10 s, less 178 in each of 16 outages.
        "515559 readings, 17.0 to 22.0 °C, mean 20.07, heated 13235 min\n\
         day 59 12:00  heater on: 20.0 °C, target 20.5\n\
         day 59 13:00  heater off: 22.0 °C, target 20.5\n\
         day 60 00:00  day 59: 8640 readings, 17.0 to 22.0 °C, mean 20.06, heated 180 min\n\
         exit 0\n",
    ] {
        assert!(transcript.contains(passage), "{passage}");
    }
    // Each bouncing press counts once, and a glitch of two readings is no failure.
    let counts = [
        "  mode off\n",
        "sensor failed",
        "back after 180 failures",
        "events lost",
    ];
    assert_eq!(
        counts.map(|text| transcript.matches(text).count()),
        [6, 16, 16, 0]
    );
}

#[test]
fn the_control_loop_keeps_its_beat() {
    let transcript = transcript(ocaml_riot(
        "run examples/control-loop --memory 32K --for 5050ms",
    ));
    let lines: Vec<_> = transcript.lines().collect();
    assert!(
        lines.len() == 51 && lines[49].contains(" lost 0, "),
        "{transcript}"
    );
    assert!(
        ["4999 ", "5000 "]
            .iter()
            .any(|ticks| lines[49].starts_with(ticks)),
        "{transcript}"
    );
}

#[test]
fn a_long_computation_finishes_or_is_said_to_be_cut_short() {
    let scratch = tempfile::tempdir().unwrap();
    let program = scratch.path().join("main.ml");
    let source = "let rec fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)
        let () = Riot.Timer.sleep_ms 1; Printf.printf \"%d\\n\" (fib (Sys.opaque_identity 33))";
    fs::write(&program, source).unwrap();
    for (options, expected) in [
        ("", "3524578\nexit 0\n"),
        (
            "--for 100ms",
            " s] the time is up while the program computes\nexit 0\n",
        ),
    ] {
        let mut run = ocaml_riot(&format!("run {options}"));
        run.arg(&program);
        let transcript = transcript(run);
        assert!(transcript.ends_with(expected), "{transcript}");
    }
}

#[test]
fn an_empty_i2c_bus_is_explained_once() {
    let transcript = transcript(ocaml_riot("run examples/i2c-sensor --for 2.5s"));
    assert_eq!(
        transcript,
        "[     1.000 s] nothing is on the I2C bus: attach a device with `i2c 0 0x50 REGISTER BYTE...` in a --script\n\
         no acknowledge\nno acknowledge\nexit 0\n"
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
            "run examples/blinky --script examples/blinky/main.ml",
            "examples/blinky/main.ml: line 1: expected a command",
        ),
        (
            "riot check-externals examples/c-external",
            "externals that nothing defines: ",
        ),
        (
            "run examples/dune-json --package yojson",
            "help: list them under (libraries",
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
    for (name, needs) in [
        ("blinky", "module:ztimer_msec service:led service:timer"),
        ("echo", "module:stdin service:stdin"),
        (
            "i2c-sensor",
            "feature:periph_i2c module:ztimer_msec service:devices service:event service:i2c service:pace service:timer",
        ),
        ("c-external", "service:foreign"),
    ] {
        let command = ocaml_riot(&format!("riot needs examples/{name}"));
        assert_eq!(transcript(command), format!("{needs}\nexit 0\n"));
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
    let mut run = ocaml_riot("run --quiet --for 2.5s --memory 64KB");
    run.current_dir(&folder);
    assert_eq!(
        transcript(run),
        "tick 1 on simulator\ntick 2 on simulator\nexit 0\n"
    );
    let mut build = ocaml_riot("build --memory 64k -o");
    build.arg(folder.join("an image.rs")).arg(&folder);
    assert_eq!(transcript(build), "exit 0\n");
    assert!(folder.join("an image.rs").is_file());
}

#[test]
fn dune_builds_the_library() {
    let build = tempfile::tempdir().unwrap();
    let mut dune = Command::new("dune");
    dune.args(["build", "@install", "--root", "ocaml-lib", "--build-dir"]);
    tool::run(dune.arg(build.path()).current_dir(root())).unwrap();
    assert!(
        build
            .path()
            .join("install/default/lib/riot-os/riot.cma")
            .exists()
    );
}
