//! What `--native` chooses, as the generated source shows it. `conformance` runs such code.

use std::fs;
use std::net::UdpSocket;
use std::process::Command;

use ocaml_riot::tool;

const SOURCE: &str = r#"
let rec collatz n = if n = 1 then 0 else 1 + collatz (if n land 1 = 0 then n / 2 else 3 * n + 1)
let rec ( */ ) a b = if b = 0 then 0 else a + a */ (b - 1)
let () =
  let n = read_int () and sum = ref 0 in
  for i = 1 to n do sum := !sum + collatz i done;
  Printf.printf "\"); panic!(\"%d %s\n" (!sum */ 3) (string_of_float (float n))
"#;

/// The source that `build` writes with `options`, separated by `|`, in a folder with the file `input`.
fn build(options: &str) -> Result<String, String> {
    build_source(SOURCE, options)
}

fn build_source(source: &str, options: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.ml"), source).unwrap();
    fs::write(folder.path().join("input"), "300\n").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ocaml-riot"));
    command
        .current_dir(&folder)
        .args(["build", ".", "-o", "program.rs"]);
    tool::run(command.args(options.split_terminator('|'))).map_err(|error| error.to_string())?;
    Ok(fs::read_to_string(folder.path().join("program.rs")).unwrap())
}

fn operations(options: &str) -> usize {
    build(options).unwrap().matches("op::").count()
}

#[test]
fn an_empty_choice_changes_nothing() {
    assert_eq!(build("--native= "), build(""));
    assert_eq!(operations(""), 0);
}

#[test]
fn a_list_takes_functions_and_modules() {
    let [one, module, all] = ["--native=Main.collatz", "--native=Main", "--native"].map(operations);
    assert!(
        0 < one && one < module && module <= all,
        "{one} {module} {all}"
    );
    assert_eq!(
        build("--native=collatz"),
        build("--native= Main.collatz,\r")
    );
    assert_eq!(build("--native=collatz Main"), build("--native=Main"));
}

#[test]
fn a_name_that_matches_nothing_suggests_the_nearest() {
    for (name, nearest) in [
        ("Main.colatz", "Main.collatz"),
        ("main", "Main"),
        ("ALL", "all"),
    ] {
        let error = build(&format!("--native=collatz,{name}")).unwrap_err();
        assert!(
            error.contains(&format!("nothing called {name} ")),
            "{error}"
        );
        assert!(
            error.contains(&format!("the nearest name is {nearest}\n")),
            "{error}"
        );
    }
}

#[test]
fn no_name_or_string_of_the_program_reaches_the_source() {
    let source = build("--native|--backtrace=names").unwrap();
    assert!(
        ["collatz", "panic!", "( */ )"]
            .iter()
            .all(|text| !source.contains(text))
    );
}

#[test]
fn hot_takes_what_ran_most_within_the_budget() {
    let hot = |budget: &str| format!("--native=hot|--native-input=input|--native-budget={budget}");
    let source = build(&hot("1K")).unwrap();
    assert!(source.contains("op::mul(") && !source.contains("op::float_of_int("));
    assert_eq!(operations(&hot("100")), 0);
    assert!(operations(&hot("1M")) < operations("--native"));
}

#[test]
fn hot_needs_a_run_that_does_not_fail() {
    let error = build("--native=hot").unwrap_err();
    assert!(
        error.contains("End_of_file") && error.contains("OCAML_NATIVE_INPUT"),
        "{error}"
    );
}

#[test]
fn the_run_for_hot_leaves_the_hosts_files_and_ports_alone() {
    let taken = UdpSocket::bind("[::1]:0").unwrap();
    taken.set_nonblocking(true).unwrap();
    let port = taken.local_addr().unwrap().port();
    let files = tempfile::tempdir().unwrap();
    fs::write(files.path().join("count"), "300\n").unwrap();
    let source = format!(
        r#"open Riot
let rec collatz n = if n = 1 then 0 else 1 + collatz (if n land 1 = 0 then n / 2 else 3 * n + 1)
let () =
  let n = int_of_string (input_line (open_in "count")) and socket = Udp.bind ~port:{port} () in
  close_out (open_out "count");
  assert (Udp.send socket {{ Ipv6.address = Ipv6.loopback; port = {port} }} "hello" = Ok ());
  (* A run on the host's clock would not get past this. *)
  Timer.sleep_s 86_400;
  for i = 1 to n do print_int (collatz i) done"#
    );
    let options = "--native=hot|--native-time=2days";
    let error = build_source(&source, options).unwrap_err();
    assert!(
        error.contains("count: No such file") && error.contains("OCAML_NATIVE_FILES"),
        "{error}"
    );

    let options = format!("{options}|--native-files={}", files.path().display());
    assert!(
        build_source(&source, &options)
            .unwrap()
            .contains("op::mul(")
    );
    assert_eq!(fs::read(files.path().join("count")).unwrap(), b"300\n");
    assert!(taken.recv(&mut [0; 8]).is_err());
}
