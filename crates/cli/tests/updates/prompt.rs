//! `ocaml-riot top --port`, which borrows a board over the serial link.

use std::fs::File;

use crate::common::transcript;
use crate::desk::{Desk, KEYED};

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
