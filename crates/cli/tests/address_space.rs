//! The command under `ulimit -v`, as on a shared build server.

mod common;

use std::fs;
use std::process::Command;

use common::transcript;

/// Partly run at build time, and partly with the arena that the run is given.
const SOURCE: &str = "let squares = List.init 10 (fun i -> i * i)
let () = print_int (List.fold_left ( + ) 0 squares); print_newline ()
let () = print_int (List.length (List.init 100_000 Fun.id)); print_newline ()";

fn within(kilobytes: u32, arguments: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.ml"), SOURCE).unwrap();
    let mut command = Command::new("sh");
    command
        .arg("-c")
        .arg(format!("ulimit -v {kilobytes} && exec \"$0\" {arguments}"))
        .arg(env!("CARGO_BIN_EXE_ocaml-riot"))
        .current_dir(&folder);
    transcript(command)
}

#[test]
fn a_program_runs_under_any_limit_from_two_gigabytes() {
    // The later limits leave room for all 32-bit addresses once or twice, and for little else.
    for kilobytes in [2_000_000, 4_280_000, 8_540_000] {
        let outcome = within(kilobytes, "run main.ml --memory 8M");
        assert_eq!(outcome, "285\n100000\nexit 0\n", "{kilobytes}");
    }
}

#[test]
fn the_largest_arena_fits_in_two_gigabytes() {
    let outcome = within(2_000_000, "run main.ml --memory 1024M");
    assert_eq!(outcome, "285\n100000\nexit 0\n");
}

#[test]
fn a_build_that_profiles_the_program_fits_in_two_gigabytes() {
    let outcome = within(2_000_000, "build main.ml --native=hot -o image.rs");
    assert_eq!(outcome, "exit 0\n");
}

#[test]
fn an_arena_beyond_the_limit_is_named_as_the_cause() {
    let outcome = within(1_000_000, "run main.ml --memory 1024M");
    assert!(outcome.starts_with("error: cannot reserve "), "{outcome}");
    assert!(
        outcome.ends_with("raise `ulimit -v`\nexit 1\n"),
        "{outcome}"
    );
}
