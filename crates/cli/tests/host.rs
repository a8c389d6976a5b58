//! Stock OCaml on the simulated board: dune projects, `test` and `top`. Also what scripts expect.

mod common;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use common::{Home, free_port, ocaml_riot, transcript};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};
use testkit::root;
use testkit::toolchains::Toolchain;

fn succeeds(command: Command) -> String {
    let transcript = transcript(command);
    assert!(transcript.ends_with("exit 0\n"), "{transcript}");
    transcript
}

/// The command in `home`, with the cache that other tests have filled.
fn at(home: &Home, arguments: &str) -> Command {
    let mut command = ocaml_riot(arguments);
    command.current_dir(home.path(""));
    command
}

fn with_ocaml5_tools(mut command: Command) -> Command {
    let ocamlc = Toolchain::with_dune().unwrap().tool("ocamlc");
    let stdlib = ocaml_riot::tool::run(Command::new(&ocamlc).arg("-where")).unwrap();
    let (tools, rest) = (ocamlc.with_file_name(""), std::env::var("PATH").unwrap());
    command.env("PATH", format!("{}:{rest}", tools.display()));
    command.env(
        "CAML_LD_LIBRARY_PATH",
        format!("{}/stublibs", stdlib.trim_end()),
    );
    command
}

#[test]
fn a_new_dune_project_builds_tests_and_runs() {
    let home = Home::with(&[(
        "phrases",
        "App.Blinker.start ~ms:5;;\nRiot_sim.advance ~ms:7;;",
    )]);
    succeeds(at(&home, "new --dune lamp"));
    let dune = |goal| {
        let mut dune = Command::new("dune");
        dune.args([goal, "--root", "."])
            .current_dir(home.path("lamp"));
        dune
    };
    assert_eq!(succeeds(dune("build")), "exit 0\n");
    assert!(succeeds(dune("test")).contains("tick 2 on simulator"));
    assert_eq!(
        succeeds(at(&home, "run lamp -q --for 1500ms")),
        "tick 1 on simulator\nexit 0\n"
    );
    let mut top = at(&home, "top lamp");
    top.stdin(File::open(home.path("phrases")).unwrap());
    assert!(succeeds(top).contains("tick 1 on simulator"));

    let manual = fs::read_to_string(root().join("docs/configuration.md")).unwrap();
    let stanzas = manual.split("```").find_map(|it| it.strip_prefix("lisp"));
    fs::write(home.path("lamp/dune"), stanzas.unwrap()).unwrap();
    fs::write(home.path("lamp/main.ml"), "let () = Riot.Led.toggle 0").unwrap();
    assert_eq!(succeeds(dune("build")), "exit 0\n");
    assert!(succeeds(at(&home, "run lamp")).contains("LED0 on"));

    let source = home.path("lamp/lib/blinker.ml");
    let broken = fs::read_to_string(&source)
        .unwrap()
        .replace("toggle 0", "toggle 1");
    fs::write(source, broken).unwrap();
    assert!(transcript(dune("test")).ends_with("exit 1\n"));
}

#[test]
fn so_it_does_with_ocaml_5_and_its_dune() {
    let home = Home::with(&[]);
    succeeds(at(&home, "new --dune lamp"));
    // That release's runtime does not link with this one's C library, so the test runs as plain bytecode.
    let stanza = fs::read_to_string(home.path("lamp/test/dune")).unwrap();
    let as_bytecode = "(modes byte) (action (run ocamlrun %{dep:test_blinker.bc})) (name";
    fs::write(
        home.path("lamp/test/dune"),
        stanza.replace("(name", as_bytecode),
    )
    .unwrap();
    let mut test = with_ocaml5_tools(Command::new("dune"));
    test.args(["test", "--root", "."])
        .current_dir(home.path("lamp"));
    assert!(succeeds(test).contains("tick 2 on"));
    let run = with_ocaml5_tools(at(&home, "run lamp --for 1500ms"));
    assert!(succeeds(run).contains("tick 1 on"));
}

#[test]
fn a_plain_application_tells_the_editor_where_the_library_is() {
    let home = Home::with(&[]);
    succeeds(at(&home, "new lamp"));
    let merlin = fs::read_to_string(home.path("lamp/.merlin")).unwrap();
    let folder = merlin.lines().find_map(|line| line.strip_prefix("B "));
    assert!(fs::exists(format!("{}/riot_led.cmti", folder.unwrap())).unwrap());
}

#[test]
fn the_unit_tests_pass() {
    for folder in ["examples/thermostat", "examples/i2c-sensor", "tests/host"] {
        succeeds(ocaml_riot(&format!("test {folder}")));
    }
}

#[test]
fn the_library_works_on_ocaml_5() {
    for folder in ["tests/host", "tests/host/ocaml5"] {
        succeeds(with_ocaml5_tools(ocaml_riot(&format!("test {folder}"))));
    }
    let home = Home::with(&[("phrases", "Sys.ocaml_release.major + Riot.Led.count ();;")]);
    let mut top = with_ocaml5_tools(at(&home, "top"));
    top.stdin(File::open(home.path("phrases")).unwrap());
    let said = succeeds(top);
    assert!(
        said.contains("int = 8") && !said.contains("Error"),
        "{said}"
    );
}

#[test]
fn a_module_may_have_the_name_of_one_of_the_compilers() {
    let home = Home::with(&[
        ("config.ml", "let x = 40"),
        ("types.ml", "let y = 2"),
        ("tests/a.ml", "let () = assert (Config.x + Types.y = 42)"),
        ("phrases", "Config.x + Types.y;;"),
    ]);
    for with_tools in [|command| command, with_ocaml5_tools] {
        succeeds(with_tools(at(&home, "test")));
        let mut top = with_tools(at(&home, "top"));
        top.stdin(File::open(home.path("phrases")).unwrap());
        let said = succeeds(top);
        assert!(
            said.contains("int = 42") && !said.contains("Error"),
            "{said}"
        );
    }
}

#[test]
fn a_failed_test_fails_the_command() {
    let home = Home::with(&[
        ("tests/a.ml", "let () = assert (Riot_sim.led 0)"),
        ("tests/b.ml", ""),
    ]);
    let transcript = transcript(at(&home, "test"));
    let ending = "FAIL ./tests/a.ml\nok   ./tests/b.ml\nerror: 1 of 2 failed\nexit 1\n";
    assert!(transcript.ends_with(ending), "{transcript}");
}

#[test]
fn the_self_test_says_the_same_on_the_host() {
    let (home, port) = (Home::with(&[("tests/.keep", "")]), free_port());
    for file in fs::read_dir(root().join("examples/self-test")).unwrap() {
        let path = file.unwrap().path();
        if path
            .extension()
            .is_some_and(|it| it == "ml" || it == "mli" || it == "sim")
        {
            fs::copy(&path, home.path("").join(path.file_name().unwrap())).unwrap();
        }
    }
    // These are about the device's ints, arena and `Sys.time`, which the host does not use.
    let own = r#"let paint () = Check.leave_out
        [ "int "; "Gc"; "Out_of_memory"; "Stack_overflow"; "Memory";
          "float converts"; "Timer.sleep_us and" ]
        let run = ignore"#;
    fs::write(home.path("stacks.ml"), own).unwrap();
    let read = |name| fs::read_to_string(home.path(name)).unwrap();
    let script = format!("{}stdin \"test port {port}\\r\"\n", read("board.sim"));
    let start = format!("let () = Riot_sim.start ~coap_port:{port} ~script:{{|{script}|}} ()\n");
    fs::write(home.path("tests/all.ml"), start + &read("main.ml")).unwrap();
    fs::write(home.path("board.sim"), script).unwrap();

    let run = format!("run -q --script board.sim --files tmp --coap-port {port}");
    let on_vm = succeeds(at(&home, &run));
    assert!(
        on_vm.contains("\nok   Coap") && on_vm.contains("\nPASSED: "),
        "{on_vm}"
    );
    let on_host = transcript(at(&home, "test")).replace("ok   ./tests/all.ml\n", "");
    assert_eq!(on_host, on_vm);
}

#[test]
fn handlers_run_while_the_prompt_waits() {
    let mut command = ocaml_riot("top examples/i2c-sensor");
    let mut top = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let phrases = r#"Riot_sim.play "i2c 0 0x50 0 0x19 0x40";;
        let sensor = Tmp1075.create ~addr:0x50 (Riot.I2c.open_ 0);;
        Riot.Timer.after ~ms:50 (fun () ->
          Result.iter (Printf.printf "\nit is %g\n") (Tmp1075.celsius sensor));;
        Riot.Timer.after ~ms:60_000 (fun () -> exit 1);;"#;
    writeln!(top.stdin.as_mut().unwrap(), "{phrases}").unwrap();
    let mut lines = BufReader::new(top.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "it is 25.25"));
    assert!(top.wait().unwrap().success());
}

#[test]
fn at_a_terminal_the_prompt_is_utop_and_handlers_run() {
    let home = Home::with(&[("config.ml", "let x = 41")]);
    let terminal =
        pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::grantpt(&terminal)
        .and(pty::unlockpt(&terminal))
        .unwrap();
    let size = Winsize {
        ws_row: 24,
        ws_col: 200,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    tcsetwinsize(&terminal, size).unwrap();
    let name = pty::ptsname(&terminal, Vec::new())
        .unwrap()
        .into_string()
        .unwrap();
    let end = || File::options().read(true).write(true).open(&name).unwrap();
    let mut top = at(&home, "top")
        .env("TERM", "xterm")
        .stdin(end())
        .stdout(end())
        .spawn()
        .unwrap();
    let terminal = File::from(terminal);
    let mut keyboard = terminal.try_clone().unwrap();
    // If no handler ends the toplevel, this does.
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_secs(60));
        writeln!(keyboard, "exit 1;;")
    });
    let mut parts = BufReader::new(&terminal).split(b'#');
    let mut awaits = |text| parts.any(|it| String::from_utf8_lossy(&it.unwrap()).contains(text));
    // What is typed before utop has drawn its prompt is lost.
    assert!(awaits("command 0"));
    let phrase = "Riot.Timer.after ~ms:50 (fun () -> exit (Config.x + 1));;";
    writeln!(&terminal, "{phrase}").unwrap();
    parts.take_while(Result::is_ok).for_each(drop);
    assert_eq!(top.wait().unwrap().code(), Some(42));
}

#[test]
fn the_simulator_reads_memory_and_packages_from_the_makefile() {
    let main =
        "let () = ignore (Yojson.Safe.to_string `Null); print_int (Riot.Memory.usage ()).capacity";
    let makefile = "OCAML_MEMORY ?= 16K\nOCAML_PACKAGES = yojson\n";
    let home = Home::with(&[("main.ml", main), ("Makefile", makefile)]);
    let unset = succeeds(at(&home, "run"));
    assert_eq!(
        unset,
        succeeds(at(&home, "run main.ml --memory 16K --package yojson"))
    );
    assert_ne!(unset, succeeds(at(&home, "run --memory 32K")));
}

#[test]
fn a_script_fails_the_run_with_the_line_that_is_not_met() {
    let main = r#"let () = print_string "one "; Riot.Timer.sleep_ms 1000; Riot.Led.set 0 true; print_string "two""#;
    let home = Home::with(&[("main.ml", main)]);
    for (script, ending) in [
        (
            "at 1ms expect output one\nat 9ms expect pin P0.4 low\nat 2s expect output two\nat 2s expect led 0 on",
            "twoexit 0",
        ),
        (
            "\nat 500ms expect output two",
            "line 2 of the script expects the output \"two\", but the latest is \"one \" at 0.500 s\nexit 1",
        ),
        (
            "at 1ms expect output one\nat 2ms expect output one",
            "line 2 of the script expects",
        ),
        (
            "at 5s expect led 0 off",
            "line 1 of the script expects LED0 off, but it is on at 1.000 s\nexit 1",
        ),
    ] {
        fs::write(home.path("board.sim"), script).unwrap();
        let transcript = transcript(at(&home, "run -q --script board.sim"));
        assert!(transcript.contains(ending), "{transcript}");
    }
}
