//! Updates over CoAP, from libcoap's client and from `ocaml-riot push`.

use std::fs;
use std::process::Command;

use testkit::root;

use crate::common::{free_port, transcript};
use crate::desk::{Desk, KEYED};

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
            .current_dir(desk.path(""))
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
