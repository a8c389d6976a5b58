//! Updates on the simulated board: from the program's own transport, over serial and over CoAP.
//!
//! The crate `ocaml-riot-update` tests each refusal and each flash geometry on its own.

mod common;

use std::fs::{self, File};
use std::io::{Cursor, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use common::{Running, free_port, ocaml_riot, transcript};
use ocaml_riot::compilation::Compilation;
use ocaml_riot::program::Program;
use ocaml_riot::tool;
use ocaml_riot::update::firmware::Firmware;
use ocaml_riot_sim::{Options, POWER_CUT};
use ocaml_riot_update::{link, requests::kind};
use ocaml_riot_vm::host::{Plain, Settings};
use tempfile::TempDir;
use testkit::root;

/// A folder with the keys `own` and `other`, in which the application is `node`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        for arguments in [
            "genpkey -algorithm ed25519 -out own.pem",
            "genpkey -algorithm ed25519 -out other.pem",
            "pkey -in own.pem -pubout -out public.pem",
        ] {
            let mut openssl = Command::new("openssl");
            tool::run(openssl.current_dir(&desk.0).args(arguments.split(' '))).unwrap();
        }
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = ocaml_riot(arguments);
        command.current_dir(&self.0);
        command
    }

    fn say(&self, arguments: &str) -> String {
        transcript(self.command(arguments))
    }

    /// Makes `NAME/node` of `tests/updates/node.ml`. It runs `own` when it is told to.
    fn node(&self, name: &str, own: &str) {
        let main = fs::read(root().join("tests/updates/node.ml")).unwrap();
        self.write(&format!("{name}/node/main.ml"), main);
        let version = format!("let name = {name:?}\nlet own () = {own}\n");
        self.write(&format!("{name}/node/version.ml"), version);
    }

    fn pack(&self, name: &str, options: &str) -> Vec<u8> {
        let said = self.say(&format!("pack {name}/node {options} -o {name}.update"));
        assert_eq!(said, "exit 0\n");
        fs::read(self.path(&format!("{name}.update"))).unwrap()
    }

    /// The standard output and the status of a run of `one/node` that keeps its flash.
    fn run(&self, options: &str, input: &[&[u8]]) -> String {
        self.write("input", input.concat());
        let mut run = self.command(&format!("run one/node --flash flash {options}"));
        let output = run
            .stdin(File::open(self.path("input")).unwrap())
            .output()
            .unwrap();
        let status = output.status.code().unwrap();
        format!("{}exit {status}\n", String::from_utf8_lossy(&output.stdout))
    }

    /// Starts a command whose output goes to the file `log`.
    fn start(&self, arguments: &str, log: &str) -> Running {
        let log = File::create(self.path(log)).unwrap();
        let mut command = self.command(arguments);
        command
            .stdin(Stdio::piped())
            .stdout(log.try_clone().unwrap());
        Running(command.stderr(log).spawn().unwrap())
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    fn await_that(&self, log: &str, holds: impl Fn(&str) -> bool) {
        let since = Instant::now();
        while !holds(&self.read(log)) {
            assert!(since.elapsed().as_secs() < 60, "{}", self.read(log));
            thread::sleep(Duration::from_millis(10));
        }
    }

    fn await_text(&self, log: &str, text: &str) {
        self.await_that(log, |log| log.contains(text));
    }

    fn start_board(&self, arguments: &str) -> Running {
        let board = self.start(&format!("run --serial port {arguments}"), "board.log");
        self.await_that("board.log", |_| self.path("port").exists());
        board
    }
}

/// The input on which `node.ml` installs a file.
fn offer(file: &[u8]) -> Vec<u8> {
    [format!("{}\n", file.len()).as_bytes(), file].concat()
}

const KEYED: &str = "--update-key public.pem";

#[test]
fn an_update_stays_only_if_it_confirms() {
    let desk = Desk::new();
    desk.node("one", "()");
    desk.node(
        "two",
        "print_endline (string_of_float (sqrt (float (Sys.opaque_identity 9))))",
    );
    let [bad, idle, spinning, ending, starving, good] = [1, 2, 3, 4, 5, 6]
        .map(|n| offer(&desk.pack("two", &format!("--key own.pem --sequence {n}"))));

    let log = desk.run(KEYED, &[&bad, b"reboot\ncrash\n", &bad, b"reboot\nexit\n"]);
    let (before, after) = log.split_once("last crash: ").unwrap();
    assert_eq!(
        before,
        "one, confirmed, power on\ninstalled\ntwo, trial, reboot\none, rolled back, crash\n"
    );
    assert!(
        after.starts_with("Failure(\"broken\")\nRaised at Stdlib.failwith"),
        "{after}"
    );
    assert!(
        after.contains("Called from Main.obey in file \"main.ml\""),
        "{after}"
    );
    let end = "its sequence number has been used\none, rolled back, reboot\nexit 7\n";
    assert!(after.ends_with(end), "{after}");

    for (update, failure, reason) in [
        (&idle, "sleep", "trial expired"),
        (&ending, "exit", "trial expired"),
        (&starving, "starve", "watchdog"),
    ] {
        assert_eq!(
            desk.run(KEYED, &[update, format!("reboot\n{failure}\n").as_bytes()]),
            format!(
                "one, rolled back, power on\ninstalled\ntwo, trial, reboot\none, rolled back, {reason}\nexit 0\n"
            )
        );
    }
    assert_eq!(
        desk.run(
            KEYED,
            &[&spinning, &good, b"reboot\nconfirm\nsleep\nown\ncrash\n"]
        ),
        "one, rolled back, power on\nolder than one installed before\ninstalled\ntwo, trial, reboot\n3.\nexit 2\n"
    );
    let spinning = offer(&desk.pack("one", "--key own.pem --sequence 7 --trial 100ms"));
    assert_eq!(
        desk.run(KEYED, &[&spinning, b"reboot\nspin\n"]),
        "two, confirmed, power on\ninstalled\none, trial, reboot\ntwo, rolled back, trial expired\nexit 0\n"
    );
}

#[test]
fn a_watchdog_does_not_outlast_its_program() {
    let desk = Desk::new();
    desk.node("one", "ignore (Riot.Watchdog.start ~timeout_ms:5000)");
    desk.node(
        "two",
        "Riot.(ignore (Watchdog.start ~timeout_ms:9000); Timer.sleep_s 8; print_endline \"alive\")",
    );
    let update = offer(&desk.pack("two", "--key own.pem --sequence 1"));
    let start = "confirmed, power on\ninstalled\ntwo, trial, reboot\n";
    assert_eq!(
        desk.run(
            KEYED,
            &[&update, b"own\nreboot\nconfirm\nsleep\nown\nsleep\n"]
        ),
        format!("one, {start}alive\ntwo, confirmed, watchdog\nexit 0\n")
    );
}

#[test]
fn an_update_on_trial_cannot_switch_the_board_off() {
    let desk = Desk::new();
    desk.node("one", "()");
    desk.node("two", "Riot.Power.off ()");
    let update = offer(&desk.pack("two", "--key own.pem --sequence 1"));
    let log = desk.run(KEYED, &[&update, b"reboot\nown\n"]);
    let end = "two, trial, reboot\none, rolled back, trial expired\nexit 0\n";
    assert!(log.ends_with(end), "{log}");
}

#[test]
fn a_refused_update_leaves_the_program_running() {
    let desk = Desk::new();
    desk.node("one", "()");
    desk.node("two", "print_int (Riot.Adc.(read (open_ 0)))");
    desk.node("big", &format!("print_string {:?}", "x".repeat(70_000)));
    let good = desk.pack("one", "--key own.pem --sequence 5");
    let changed = |at: usize| [&good[..at], &[!good[at]], &good[at + 1..]].concat();
    let cases = [
        (good[..good.len() - 1].to_vec(), "truncated"),
        (changed(7), "not an update of this format"),
        (changed(41), "altered since it was signed"),
        (changed(2000), "altered since it was signed"),
        (
            desk.pack("one", "--key other.pem --sequence 5"),
            "signed with another key",
        ),
        (
            desk.pack("one", "--key own.pem --sequence 5 --application x"),
            "for another application",
        ),
        (
            desk.pack("one", "--key own.pem --sequence 4"),
            "its sequence number has been used",
        ),
        (
            desk.pack("one", "--key own.pem --sequence 3"),
            "older than one installed before",
        ),
        (
            desk.pack("big", "--key own.pem --sequence 5"),
            "too large for the slot",
        ),
        (
            desk.pack("two", "--key own.pem --sequence 5"),
            "the firmware lacks riot_adc_open",
        ),
    ];
    let input: Vec<_> = cases.iter().flat_map(|(file, _)| offer(file)).collect();
    let refusals: String = cases.iter().map(|(_, text)| format!("{text}\n")).collect();
    let options = format!("{KEYED} --update-sequence 4 --update-families led");
    assert_eq!(
        desk.run(&options, &[&input, b"reboot\n"]),
        format!("one, confirmed, power on\n{refusals}one, confirmed, reboot\nexit 0\n")
    );
    assert_eq!(
        desk.run("", &[&offer(&good)]),
        "one, confirmed, power on\nthe firmware has no key\nexit 0\n"
    );
    assert_eq!(
        desk.run(&format!("{KEYED} --cut-power 9"), &[&offer(&good)]),
        "one, confirmed, power on\nexit 3\n"
    );
}

#[test]
fn mistakes_are_named() {
    let desk = Desk::new();
    desk.write("main.ml", "");
    desk.write("cut.update", b"OCamlUp\x01");
    for (arguments, message) in [
        (
            "pack --key public.pem --sequence 1 -o x",
            "public.pem is a public key, which cannot sign",
        ),
        (
            "pack --key main.ml --sequence 1 -o x",
            "main.ml is not a private key for Ed25519",
        ),
        (
            "pack --key own.pem --sequence 1 -o x --native",
            "cannot have native code",
        ),
        (
            "build --update-key public.pem --native -o x",
            "cannot have native code",
        ),
        (
            "pack --key own.pem --sequence 1 -o other.pem",
            "other.pem is a private key, and would be lost",
        ),
        ("run --update-key own.pem", "own.pem is a private key"),
        ("run --update-key none.pem", "openssl genpkey"),
        (
            "run --flash own.pem",
            "cannot use own.pem as flash: it has 119 bytes",
        ),
        (
            "run --flash f --update-families gpoi",
            "no family of primitives called `gpoi`",
        ),
        ("push", "there is no board to push to"),
        ("push --port main.ml", "it is not a serial port"),
        ("push coap://[::1]:9", "give --key and --sequence"),
        (
            "push coap://[::1]:9 cut.update",
            "cut.update is truncated or altered",
        ),
    ] {
        let said = desk.say(arguments);
        assert!(
            said.contains(message) && said.ends_with("exit 1\n"),
            "{said}"
        );
    }
}

#[test]
fn a_firmware_takes_the_families_that_its_board_has() {
    let desk = Desk::new();
    desk.write("main.ml", "let () = Riot.Led.on 0");
    let needs = |options: &str| desk.say(&format!("riot needs {options}"));
    assert_eq!(needs(""), "service:led\nexit 0\n");
    let least = needs(KEYED);
    let all = needs(
        "--update-serial --update-families all --board-features periph_gpio --board-lacks net",
    );
    for (word, is_in_least, is_in_all) in [
        ("service:update", true, true),
        ("service:led", true, true),
        ("service:link", false, true),
        ("service:gpio", false, true),
        ("service:i2c", false, false),
        ("service:coap", false, false),
    ] {
        assert_eq!(
            (least.contains(word), all.contains(word)),
            (is_in_least, is_in_all),
            "{word}"
        );
    }
}

#[test]
fn a_firmware_for_updates_keeps_its_quick_calls_of_c() {
    let desk = Desk::new();
    let example = root().join("examples/sht3x");
    let mut build = desk.command("build --update-serial --foreign -o program.rs");
    build.arg(example);
    assert_eq!(transcript(build), "exit 0\n");
    assert!(
        desk.read("program.rs")
            .contains("Primitive after quick_call")
    );
}

/// The simulator's own `run`, so that the programs are compiled once for all cuts.
#[test]
fn power_may_fail_at_any_operation() {
    let desk = Desk::new();
    let installer = "open Riot let () = print_string \"old \"; if read_line () = \"go\" then begin
        let update = Update.start () in
        (try while true do ignore (Update.write update (String.make 1 (input_char stdin))) done
         with End_of_file -> ());
        if Update.finish update = Ok () then Board.reboot () end";
    desk.write("old/node/main.ml", installer);
    desk.write(
        "good/node/main.ml",
        "let () = Riot.Update.confirm (); print_string \"new \"",
    );
    desk.write("bad/node/main.ml", "let () = print_string \"bad \"; exit 1");
    let compilation = Compilation {
        program: Program::at(desk.path("old/node")),
        ..Compilation::default()
    };
    let compiled = compilation.compile().unwrap();
    let firmware = Firmware {
        update_key: Some(desk.path("public.pem")),
        ..Firmware::default()
    };
    let (image, memory) = (compiled.image(), 8192);
    let run = |input: Vec<u8>, cut| {
        let slots = firmware
            .slots(&compiled, &compilation.program, memory)
            .unwrap();
        let mut output = Vec::new();
        let options = Options {
            slots: slots.kept_in(&desk.path("flash")).unwrap().cut_at(cut),
            input: Box::new(Cursor::new(input)),
            output: Box::new(&mut output),
            error: Box::new(std::io::sink()),
            ..Options::default()
        };
        let settings = Settings {
            memory,
            stress: false,
        };
        // SAFETY: the programs above are well typed.
        let status = unsafe { ocaml_riot_sim::run(&image, &settings, options, &mut Plain) };
        (status.unwrap(), String::from_utf8(output).unwrap())
    };
    for (name, whole, outcomes) in [("good", "old new ", 2), ("bad", "old bad old ", 1)] {
        let file = desk.pack(name, "--key own.pem --sequence 1 --backtrace none");
        let mut seen = std::collections::BTreeSet::new();
        for cut in 1.. {
            desk.write("flash", "");
            let (status, output) = run([b"go\n", &file[..]].concat(), Some(cut));
            if status != POWER_CUT {
                assert!(output == whole && cut as usize > file.len() / 4, "{output}");
                break;
            }
            let (status, output) = run(b"stay\n".into(), None);
            assert_eq!(status, 0, "cut {cut}");
            seen.insert(output.replace("bad ", ""));
        }
        assert!(
            seen.iter().rev().eq(["old ", "new "].iter().take(outcomes)),
            "{seen:?}"
        );
    }
}

#[test]
fn a_push_replaces_a_program_whatever_it_is_doing() {
    let desk = Desk::new();
    desk.write("first/main.ml", "let () = while true do () done");
    let _board = desk.start_board("first --update-families gpio,timer,event,pace");
    let pin = "let pin = Riot.Gpio.(output (pin ~port:0 4))";
    desk.write("app/main.ml", "let () = print_endline \"ready\"; exit 0");
    let mut push = desk.start("push app --port port --watch", "push.log");
    desk.await_text("push.log", "ready\n");
    for (source, shown) in [
        (
            format!("{pin} let () = print_endline \"spins\"; while true do () done"),
            "spins\n",
        ),
        (
            format!("{pin} let () = print_endline \"sleeps\"; Riot.Timer.sleep_s 999"),
            "sleeps\n",
        ),
        ("let () = 1".into(), "Error: This expression has type int"),
        (
            format!("{pin}\nlet () = if Sys.opaque_identity true then raise Exit"),
            "Fatal error: exception Stdlib.Exit\nRaised at Main in file \"main.ml\", line 2",
        ),
        (
            "let () = print_endline \"reboots\"; Riot.Board.reboot ()".into(),
            "reboots\nreboots\n",
        ),
        (
            "let f () = ignore (Riot.I2c.open_ 0)\nlet () = f ()".into(),
            "help: add `OCAML_UPDATE_FAMILIES += i2c` to the Makefile, and flash again",
        ),
        (
            format!(
                "let () = print_endline (read_line () ^ {:?})",
                random_text()
            ),
            "bytes: 100%\n",
        ),
        (
            "let () = print_string \"name? \"; print_endline (\"hello \" ^ read_line ())".into(),
            "name? ",
        ),
    ] {
        desk.write("app/main.ml", source);
        desk.await_text("push.log", shown);
    }
    assert!(
        desk.read("push.log").contains("Riot_i2c.open_"),
        "{}",
        desk.read("push.log")
    );
    push.0.stdin.as_mut().unwrap().write_all(b"you\n").unwrap();
    desk.await_text("push.log", "hello you\n");
    drop(push);

    // A plain terminal gets the text, even after half a frame.
    let said = desk.say("push app --port port --for 100ms");
    assert!(said.ends_with("exit 0\n"), "{said}");
    let mut terminal = File::options()
        .read(true)
        .write(true)
        .open(desk.path("port"))
        .unwrap();
    terminal.write_all(b"\xf5\xc0\xf7half\rme\r").unwrap();
    let mut shown = Vec::new();
    while !shown.ends_with(b"hello me\n") {
        let mut byte = [0];
        terminal.read_exact(&mut byte).unwrap();
        shown.extend(byte);
    }
}

#[test]
fn a_starving_watchdog_waits_for_a_slow_host() {
    let desk = Desk::new();
    desk.write(
        "main.ml",
        "open Riot let () = ignore (read_line ()); ignore (Watchdog.start ~timeout_ms:50);
        Timer.sleep_ms 200; print_endline \"outlived\"; Timer.sleep_s 999",
    );
    let _board = desk.start_board(".");
    let mut port = File::options();
    let mut port = port.read(true).write(true).open(desk.path("port")).unwrap();
    let mut sent = Vec::new();
    link::send(kind::ABOUT, 1, &[], &mut |byte| sent.push(byte));
    port.write_all(&[&sent[..], b"\r"].concat()).unwrap();
    desk.await_text("board.log", "the watchdog resets the board");
    let mut shown = [0; 4096];
    let count = port.read(&mut shown).unwrap();
    assert!(shown[..count].ends_with(b"outlived\n"));
}

/// Text that is unlike any program.
fn random_text() -> String {
    let mut random = fastrand::Rng::with_seed(0);
    (0..8000).map(|_| random.alphanumeric()).collect()
}

#[test]
fn an_edit_sends_a_fraction_of_the_program() {
    let desk = Desk::new();
    for file in testkit::files(&root().join("examples/thermostat")).unwrap() {
        if file.extension().is_some_and(|it| it == "ml" || it == "mli") {
            let name = file.file_name().unwrap().to_str().unwrap();
            desk.write(&format!("app/{name}"), fs::read(&file).unwrap());
        }
    }
    let _board = desk.start_board("app --backtrace positions --quiet");
    let main = desk.read("app/main.ml");
    desk.write(
        "app/main.ml",
        main + "let () = print_endline \"one more line\"\n",
    );
    let said = desk.say("push app --port port --for 0s");
    let (_, figures) = said.split_once("Pushed ").expect(&said);
    let numbers: Vec<usize> = figures
        .split([' ', ','])
        .filter_map(|it| it.parse().ok())
        .collect();
    assert!(numbers[1] < numbers[0] / 4, "{said}");
}

#[test]
fn with_a_key_a_push_must_be_signed() {
    let desk = Desk::new();
    desk.node("one", "()");
    desk.node("two", "()");
    desk.pack("two", "--key own.pem --sequence 9");
    let _board = desk.start_board(&format!("one/node {KEYED}"));
    for (arguments, message) in [
        ("two/node", "it takes only signed programs"),
        ("two/node --key other.pem", "it is signed with another key"),
        (
            "two/node --key own.pem --application x",
            "for the application `x`, and the firmware is `node`",
        ),
        ("two/node --key own.pem", "Pushed"),
        ("two.update", "Pushed"),
        ("two.update", "give --sequence a number above 9"),
        ("two/node --key own.pem", "Pushed"),
    ] {
        let said = desk.say(&format!("push --port port --for 0s {arguments}"));
        assert!(said.contains(message), "{said}");
    }
    desk.await_text("board.log", "update 10 runs\n");
    let log = desk.read("board.log");
    let mut rest = &log[..];
    for step in [
        "update 1 runs\n",
        "update 9 runs on trial",
        "rolled back to update 1",
    ] {
        rest = rest.split_once(step).expect(&log).1;
    }
}

#[test]
fn the_example_is_updated_over_coap() {
    let (desk, port) = (Desk::new(), free_port());
    let main = fs::read_to_string(root().join("examples/updatable/main.ml")).unwrap();
    desk.write("one/node/main.ml", &main);
    desk.write(
        "bad/node/main.ml",
        main.clone() + "let () = failwith \"broken\"",
    );
    desk.write("good/node/main.ml", main.replace("\"Hello\"", "\"Mended\""));
    let run = format!("run one/node {KEYED} --coap-port {port} --memory 16K --for 5min");
    let _node = desk.start(&run, "log");
    let await_boots =
        |count| desk.await_that("log", |log| log.matches("Address: ").count() == count);
    let ask = |options: &str, path: &str| {
        let mut client = Command::new("coap-client-notls");
        client
            .current_dir(&desk.0)
            .args(["-B", "30"])
            .args(options.split_whitespace());
        client.arg(format!("coap://[::1]:{port}{path}"));
        transcript(client)
            .replace("exit 0\n", "")
            .trim_end()
            .to_owned()
    };
    await_boots(1);

    desk.pack("bad", "--key own.pem --sequence 1");
    assert_eq!(ask("-m put -b 64 -f bad.update", "/update"), "");
    await_boots(3);
    assert!(
        desk.read("log")
            .contains("has failed\nThe last crash: Failure(\"broken\")\nRaised at")
    );
    assert_eq!(ask("", "/update"), "0 rolled-back");
    assert_eq!(
        ask("-m post -f bad.update", "/update"),
        "4.09 its sequence number has been used"
    );
    assert_eq!(ask("-m put -e OCaml", "/update"), "4.00 truncated");
    assert!(ask("-m delete", "/update").starts_with("4.05"));

    let push = |options: &str| desk.say(&format!("push coap://[::1]:{port} good/node {options}"));
    assert!(push("--key other.pem --sequence 2").contains("signed with another key (4.03)"));
    assert!(push("--key own.pem --sequence 2").ends_with("has accepted update 2\nexit 0\n"));
    await_boots(4);
    let answers = ["/update", "/hello", "/update"].map(|path| ask("", path));
    assert_eq!(answers, ["2 trial", "Mended", "2 confirmed"]);
}

#[test]
fn a_prompt_borrows_the_board_and_gives_it_back() {
    let desk = Desk::new();
    desk.write("node/main.ml", "let () = Riot.Led.set 1 true");
    desk.write(
        "board.sim",
        "i2c 0 0x44 command 0x2400 0x0a 0xf5 0 0 0\nevery 300ms press 0",
    );
    let _board = desk.start_board("node --script board.sim");
    let starts =
        |count| desk.await_that("board.log", |log| log.matches("LED1 on").count() == count);
    let top = |phrases: &str| {
        desk.write("phrases", format!("open Riot;;\n{phrases}"));
        let mut top = desk.command("top --port port");
        top.stdin(File::open(desk.path("phrases")).unwrap());
        transcript(top)
    };
    starts(1);
    let said = top(r#"Led.toggle 0;;
        I2c.with_ 0 I2c.scan;;
        I2c.with_ 0 (fun bus -> I2c.read bus ~addr:0x44 ~prefix:"\x24\x00" 5) = Ok "\n\xf5\000\000\000";;
        Button.with_ 0 Button.wait_press;;
        Update.confirm ();;"#);
    for passage in [
        "Ok [68]",
        "bool = true",
        "Ok ()",
        "not for a prompt",
        "exit 0",
    ] {
        assert!(said.contains(passage), "{passage} in {said}");
    }
    desk.await_text("board.log", "LED0 on");
    starts(2);
    let said = top("Board.reboot ();;\nLed.toggle 0;;");
    assert_eq!(said.matches("the board has reset").count(), 2, "{said}");
    starts(3);
}

#[test]
fn a_board_with_a_key_refuses_a_prompt() {
    let desk = Desk::new();
    desk.write("node/main.ml", "");
    let _board = desk.start_board(&format!("node {KEYED}"));
    let said = desk.say("top --port port");
    assert!(
        said.contains("accepts no calls") && said.ends_with("exit 1\n"),
        "{said}"
    );
}
