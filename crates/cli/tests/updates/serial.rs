//! `ocaml-riot push` over the serial link.

use std::fs::{self, File};
use std::io::{Read, Write};

use ocaml_riot_update::{link, requests::kind};
use testkit::root;

use crate::desk::{Desk, KEYED};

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
