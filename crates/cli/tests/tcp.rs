//! TCP, IPv4 and host names on the simulated board. All traffic stays on the loopback interface.
//!
//! `tests/tcp/NAME.expected` is all that `NAME.ml` prints, with `NAME.sim` as its script.

mod common;

use std::fs;
use std::io::{Read, Seek, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use common::{Running, free_port, ocaml_riot, transcript, with_ocaml5};
use testkit::root;

/// The program can read `port` on standard input.
fn check(name: &str, options: &str, port: u16) {
    let sources = format!("tests/board/check.ml tests/tcp/pair.ml tests/tcp/{name}.ml");
    let mut command = ocaml_riot(&format!("run {sources} --quiet --for 10min {options}"));
    let file = |extension| root().join(format!("tests/tcp/{name}.{extension}"));
    if file("sim").exists() {
        command.arg("--script").arg(file("sim"));
    }
    let mut input = tempfile::tempfile().unwrap();
    writeln!(input, "{port}").unwrap();
    input.rewind().unwrap();
    command.stdin(input);
    if name.starts_with("ocaml5") {
        command = with_ocaml5(command);
    }
    let expected = fs::read_to_string(file("expected")).unwrap();
    assert_eq!(transcript(command), expected + "exit 0\n");
}

macro_rules! cases {
    ($($name:ident: $options:literal,)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), $options, 0);
        }
    )*};
}

cases! {
    bad_name_servers: "--virtual-time --gc-stress",
    conversation: "--gc-stress",
    deaf_peer: "",
    fuzz_dns: "",
    handlers: "",
    last_words: "--virtual-time",
    ocaml5_fibers: "--virtual-time",
    outage: "--virtual-time",
    radio: "--virtual-time",
}

#[test]
fn addresses() {
    let port = free_port();
    check(
        "addresses",
        &format!("--virtual-time --coap-port {port}"),
        port,
    );
}

fn misbehave(mut client: TcpStream) -> std::io::Result<()> {
    let mut byte = [0];
    client.read_exact(&mut byte)?;
    match &byte {
        b"s" => client.read_exact(&mut byte),
        // Closing with unread bytes sends a reset.
        b"r" => client
            .write_all(b"half a mes")
            .and_then(|()| client.read_exact(&mut byte)),
        _ => loop {
            client.write_all(&Vec::from_iter(0..251).repeat(16))?;
        },
    }
}

#[test]
fn bad_servers() {
    let listener = TcpListener::bind("[::1]:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        listener
            .incoming()
            .take(3)
            .for_each(|it| _ = misbehave(it.unwrap()))
    });
    check("bad_servers", "--memory 16K", port);
}

/// It knows the domain `test`, and has no other server to ask. Another process may take the
/// port first, which ends it.
fn start_dnsmasq(port: u16) -> Option<Running> {
    let options = "--no-daemon --conf-file=/dev/null --no-resolv --no-hosts --bind-interfaces \
            --listen-address=127.0.0.1 --local=/test/ --host-record=both.test,192.0.2.1,2001:db8::1 \
            --host-record=four.test,192.0.2.4 --host-record=six.test,2001:db8::6 \
            --cname=alias.test,four.test --host-record=node.test,127.0.0.2,::1";
    let mut command = Command::new("/usr/sbin/dnsmasq");
    command
        .args(options.split_whitespace())
        .arg(format!("--port={port}"));
    let mut server = Running(command.stderr(Stdio::null()).spawn().unwrap());
    while server.0.try_wait().unwrap().is_none() {
        if TcpStream::connect(("127.0.0.1", port)).is_ok() {
            return Some(server);
        }
        thread::sleep(Duration::from_millis(10));
    }
    None
}

#[test]
fn dnsmasq() {
    let mut ports = std::iter::repeat_with(free_port).take(5);
    let (_server, port) = (ports.find_map(|port| Some((start_dnsmasq(port)?, port)))).unwrap();
    check("dnsmasq", &format!("--name-server 127.0.0.1:{port}"), 0);
}

#[test]
fn a_program_that_uses_only_addresses_has_no_resolver() {
    let sources = "tests/tcp/pair.ml tests/tcp/bad_servers.ml";
    let sizes = transcript(ocaml_riot(&format!("size --top 1000 {sources}")));
    assert!(sizes.contains("riot_tcp_connect"), "{sizes}");
    assert!(
        !sizes.contains("_dns") && !sizes.contains("_udp"),
        "{sizes}"
    );
}
