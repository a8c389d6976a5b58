//! MQTT, TLS, HTTP and the time, against Debian's servers and against bad ones, all on loopback.
//!
//! `tests/servers/NAME.expected` is all that `NAME.ml` prints.

#[path = "../common/mod.rs"]
mod common;
mod logger;
mod site;

use std::process::Command;
use std::time::SystemTime;

use common::{ocaml_riot, transcript, with_ocaml5};
use ocaml_riot::tool;
use site::Site;
use testkit::toolchains::{self, Toolchain, Version};

#[test]
fn mqtt_with_mosquitto() {
    let site = Site::new();
    site.write("passwords", "ann:secret\n");
    tool::run(
        site.tool("usr/bin/mosquitto_passwd")
            .args(["-U", "passwords"]),
    )
    .unwrap();
    let login = "password_file passwords\nallow_anonymous false";
    let _broker = site.broker(&[("login", login.into()), ("plain", String::new())]);
    site.check("broker", "--for 2min");
}

#[test]
fn tls_with_mosquitto() {
    let site = Site::with_certificates();
    site.write("keys", "node:30313233343536373839616263646566\n");
    let shows = |name| format!("certfile {name}.pem\nkeyfile {name}.key");
    let names = "good expired brief future chained elsewhere foreign forged client ed25519 rsa";
    let mut listeners = Vec::from_iter(names.split(' ').map(|name| (name, shows(name))));
    listeners.push((
        "mutual",
        shows("good") + "\ncafile ca.pem\nrequire_certificate true",
    ));
    listeners.push(("psk", "psk_hint tests\npsk_file keys".into()));
    let _broker = site.broker(&listeners);
    site.check("secure", "--for 5min");
}

#[test]
fn http_and_an_update_with_lighttpd() {
    let site = Site::with_certificates();
    site.write("a b&é.txt", "hello\n");
    site.write("long.txt", Vec::from_iter((0..251).cycle().take(70_000)));
    site.write("echo.sh", "printf '\\r\\n'; head -c \"$CONTENT_LENGTH\"");
    site.write(
        "slow.sh",
        "printf '\\r\\nhello '; sleep 0.2; printf %s \"$HTTP_X_NAME\"",
    );
    site.write(
        "next.ml",
        r#"let () = Riot.Update.confirm (); print_endline "updated""#,
    );
    for arguments in [
        "genpkey -algorithm ed25519 -out own",
        "pkey -in own -pubout -out public",
    ] {
        tool::run(
            Command::new("openssl")
                .args(arguments.split(' '))
                .current_dir(site.path("")),
        )
        .unwrap();
    }
    let mut pack =
        ocaml_riot("pack next.ml --key own --sequence 2 --application node -o next.update");
    tool::run(pack.current_dir(site.path(""))).unwrap();

    let (http, https) = (site.port("http"), site.port("https"));
    let settings = format!(
        r#"server.document-root = var.CWD
           server.upload-dirs = (var.CWD)
           server.bind = "[::1]"
           server.port = {http}
           server.modules = ("mod_cgi", "mod_openssl")
           server.stream-response-body = 2
           cgi.assign = (".sh" => "/bin/sh")
           $SERVER["socket"] == "[::1]:{https}" {{
             ssl.engine = "enable"
             ssl.pemfile = "good.pem"
             ssl.privkey = "good.key"
           }}
        "#
    );
    site.write("web.conf", settings);
    let mut server = site.tool("usr/sbin/lighttpd");
    server.args(["-D", "-f", "web.conf", "-m"]);
    server.arg(toolchains::servers().unwrap().join("usr/lib/lighttpd"));
    let _server = site.start(&mut server, Some(https));
    let mut board = site.program("web", "--for 5min --application node");
    board.arg("--update-key").arg(site.path("public"));
    site.expect("web", board);
}

#[test]
fn the_time_from_chrony() {
    let site = Site::new();
    let port = format!("port {}", site.port("ntp"));
    let pid = format!("pidfile {}", site.path("pid").display());
    let mut server = site.tool("usr/sbin/chronyd");
    // With -x it leaves the host's clock alone. Settings given here replace the host's.
    server.args([
        "-x",
        "-d",
        "-6",
        "-U",
        "-u",
        "root",
        &port,
        &pid,
        "bindaddress ::1",
        "allow ::1",
    ]);
    server.args(["local stratum 8", "cmdport 0", "bindcmdaddress /"]);
    let _server = site.start(&mut server, None);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap();
    site.write("now", now.as_secs().to_string());
    let mut board = site.program("time", "--for 2min --package unix --package ptime.clock.os");
    board.env(
        "OCAMLC",
        Toolchain::host(Version::V4_13).unwrap().tool("ocamlc"),
    );
    board.env(
        "OCAMLPATH",
        toolchains::servers().unwrap().join("usr/lib/ocaml"),
    );
    site.expect("time", board);
}

#[test]
fn bad_peers_give_errors_in_time() {
    Site::new().check("bad_peers", "--virtual-time --memory 40K --for 1h");
}

#[test]
fn a_session_bears_refusals_long_topics_and_a_full_socket() {
    Site::new().check("sessions", "--virtual-time --for 1h");
}

#[test]
fn parsers_bear_damaged_input() {
    Site::new().check("fuzz", "");
}

#[test]
fn fibers_share_a_client_and_can_be_cancelled() {
    let site = Site::new();
    let board = site.program("ocaml5_fibers", "--virtual-time --for 1h");
    site.expect("ocaml5_fibers", with_ocaml5(board));
}

#[test]
fn a_program_without_tls_has_none_of_it() {
    let needs = transcript(ocaml_riot("riot needs examples/logger"));
    assert!(
        needs.contains("service:tcp") && !needs.contains("service:tls"),
        "{needs}"
    );
}
