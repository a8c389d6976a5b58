//! What the options for updates put in a firmware, and the errors for wrong ones.

use testkit::root;

use crate::common::transcript;
use crate::desk::{Desk, KEYED};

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
