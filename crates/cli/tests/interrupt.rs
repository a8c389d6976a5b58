//! Ctrl-C and other signals, at each stage of the command.

mod common;

use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use common::{Home, transcript};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use walkdir::WalkDir;

/// What is below the temporary folder and the cache.
fn leftovers(home: &Home) -> Vec<String> {
    let folders =
        ["tmp", "cache/ocaml-riot"].map(|name| WalkDir::new(home.path(name)).min_depth(1));
    let found = folders.into_iter().flatten().flatten();
    found
        .map(|file| file.path().display().to_string())
        .collect()
}

fn wait_until(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed().as_secs() < 60, "it never came to that");
        sleep(Duration::from_millis(2));
    }
}

/// Signals `command` once it is `ready`, and checks that it ends by that signal and in silence.
/// `SIGINT` goes to the whole process group, as it does from a terminal.
fn interrupt(mut command: Command, signal: Signal, ready: impl Fn() -> bool) {
    let child = command.process_group(0).stderr(Stdio::piped()).spawn();
    let child = child.unwrap();
    wait_until(ready);
    match signal {
        Signal::INT => kill_process_group(Pid::from_child(&child), signal).unwrap(),
        _ => kill_process(Pid::from_child(&child), signal).unwrap(),
    }
    let output = child.wait_with_output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(output.status.signal(), Some(signal.as_raw()));
}

/// Writes a `tool` that hangs when it gets `argument`. It then has a temporary file, and a child
/// that is deaf to `SIGTERM`, whose number is in the file `child`.
fn hanging(home: &Home, tool: &str, argument: &str) {
    let child = home.path("child").display().to_string();
    home.script(
        &format!("hanging/{tool}"),
        &format!(
            "#!/bin/sh
             case \" $* \" in *' {argument} '*)
               mktemp; trap '' TERM; sleep 100 & echo $! > {child}.new; mv {child}.new {child}; wait
             esac
             exec {tool} \"$@\""
        ),
    );
}

fn has_ended(process: &str) -> bool {
    let status = fs::read_to_string(format!("/proc/{}/status", process.trim()));
    status.map_or(true, |status| status.contains("zombie"))
}

/// Interrupts `run PROGRAM` while the `tool` that `variable` names hangs on `argument`.
fn interrupt_tool(home: &Home, program: &str, [variable, tool, argument]: [&str; 3]) {
    hanging(home, tool, argument);
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let mut command = home.command(&format!("run {program}"));
        command.env(variable, home.path("hanging").join(tool));
        interrupt(command, signal, || home.path("child").exists());
        assert_eq!(leftovers(home), [""; 0]);
        let child = fs::read_to_string(home.path("child")).unwrap();
        wait_until(|| has_ended(&child));
        fs::remove_file(home.path("child")).unwrap();
    }
}

#[test]
fn while_the_program_is_compiled() {
    let home = Home::with(&[("main.ml", "")]);
    interrupt_tool(&home, "main.ml", ["OCAMLC", "ocamlc", "-depend"]);
    interrupt_tool(&home, "main.ml", ["OCAMLC", "ocamlc", "program.bc"]);
}

#[test]
fn while_the_library_is_built_in_the_cache() {
    let home = Home::with(&[("main.ml", "let () = Riot.Timer.sleep_ms 1")]);
    interrupt_tool(&home, "main.ml", ["OCAMLC", "ocamlc", "-a"]);
    assert_eq!(transcript(home.command("run main.ml")), "exit 0\n");
}

#[test]
fn while_the_externals_are_compiled() {
    let home = Home::with(&[
        (
            "main.ml",
            "external poke : unit -> unit = \"poke\" let () = poke ()",
        ),
        ("poke.c", "int poke(int unit) { return unit; }"),
    ]);
    interrupt_tool(&home, ".", ["CC", "cc", "-shared"]);
}

#[test]
fn while_a_build_profiles_the_program() {
    let source = "let () = close_out (open_out \"begun\"); while true do () done";
    let home = Home::with(&[("main.ml", source)]);
    let command = home.command("build main.ml --native=hot -o image.rs");
    let has_begun = || leftovers(&home).iter().any(|file| file.ends_with("begun"));
    interrupt(command, Signal::INT, has_begun);
    assert_eq!(leftovers(&home), [""; 0]);
    assert!(!home.path("image.rs").exists());
}

#[test]
fn a_signal_that_is_ignored_stays_so() {
    let source = "let () = close_out (open_out \"begun\"); print_string (read_line ())";
    let home = Home::with(&[("main.ml", source)]);
    let mut command = Command::new("nohup");
    command.arg(env!("CARGO_BIN_EXE_ocaml-riot"));
    command.args(["run", "main.ml", "--files", "."]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.current_dir(home.path("")).spawn().unwrap();
    wait_until(|| home.path("begun").exists());
    kill_process(Pid::from_child(&child), Signal::HUP).unwrap();
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), b"alive\n").unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"alive");
}

#[test]
fn while_the_program_runs() {
    let source = "let () = close_out (open_out \"begun\"); while true do Riot.Led.toggle 0 done";
    let home = Home::with(&[("main.ml", source)]);
    let command = home.command("run main.ml -q --files . --vcd pins.vcd --profile=flame.svg");
    interrupt(command, Signal::INT, || home.path("begun").exists());
    assert!(!home.path("pins.vcd").exists() && !home.path("flame.svg").exists());
}
