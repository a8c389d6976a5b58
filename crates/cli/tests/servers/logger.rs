//! `examples/logger`, while its broker is killed and its power is cut.

use std::fs::{self, File};

use crate::common::{Running, ocaml_riot};
use crate::site::{Site, until};

const READINGS: usize = 10_000;

/// A relay that notes what the broker acknowledges. A subscriber would miss what comes while it
/// connects to a broker that has restarted.
mod witness {
    use std::collections::BTreeSet;
    use std::io::{self, Read, Write};
    use std::net::{Shutdown, TcpListener, TcpStream};
    use std::sync::{Arc, Mutex};
    use std::thread;

    pub type Serials = Arc<Mutex<BTreeSet<usize>>>;

    /// The logger's packets and their answers are all shorter than 128 bytes.
    fn packet(from: &mut TcpStream) -> io::Result<Vec<u8>> {
        let mut packet = vec![0; 2];
        from.read_exact(&mut packet)?;
        packet.resize(2 + usize::from(packet[1]), 0);
        from.read_exact(&mut packet[2..])?;
        Ok(packet)
    }

    fn relay(node: &mut TcpStream, broker: u16, serials: &Serials) -> io::Result<()> {
        let mut broker = TcpStream::connect(("::1", broker))?;
        loop {
            let question = packet(node)?;
            broker.write_all(&question)?;
            let answer = packet(&mut broker)?;
            if answer[0] == 0x40 {
                let payload = str::from_utf8(&question[6 + usize::from(question[3])..]).unwrap();
                let serial = payload[1..].split(',').next().unwrap();
                serials.lock().unwrap().insert(serial.parse().unwrap());
            }
            node.write_all(&answer)?;
        }
    }

    /// Gives its own port, and the readings that the broker has acknowledged.
    pub fn start(broker: u16) -> (u16, Serials) {
        let (listener, serials) = (TcpListener::bind("[::1]:0").unwrap(), Serials::default());
        let found = (listener.local_addr().unwrap().port(), serials.clone());
        thread::spawn(move || {
            for mut node in listener.incoming().flatten() {
                _ = relay(&mut node, broker, &serials);
                _ = node.shutdown(Shutdown::Both);
            }
        });
        found
    }
}

/// Starts a broker, and gives the logger's settings.
fn prepare(site: &Site) -> (Running, u16, witness::Serials) {
    let broker = site.broker(&[("plain", String::new())]);
    let port = fs::read_to_string(site.path("plain.port"))
        .unwrap()
        .parse()
        .unwrap();
    let (relay, serials) = witness::start(port);
    let relay = relay.to_string();
    for (name, value) in [
        ("broker", "::1"),
        ("port", &relay),
        ("period", "1"),
        ("capacity", "99000000"),
    ] {
        site.write(&format!("{name}.set"), format!("ORS\x01{value}"));
    }
    (broker, port, serials)
}

#[test]
fn no_reading_is_lost() {
    let site = Site::new();
    let (mut broker, port, serials) = prepare(&site);
    // The arena is too small for a leak of two bytes a reading.
    let boot = || {
        let mut node = ocaml_riot("run examples/logger --quiet --real-time --memory 8K --files");
        let log = File::options()
            .append(true)
            .create(true)
            .open(site.path("log"))
            .unwrap();
        Running(
            node.arg(site.path(""))
                .stdout(log.try_clone().unwrap())
                .stderr(log)
                .spawn()
                .unwrap(),
        )
    };
    let count = || serials.lock().unwrap().len();
    let mut node = boot();
    let reach = |node: &mut Running, goal: usize| {
        until("more readings", || {
            let log = || fs::read_to_string(site.path("log")).unwrap();
            assert!(node.0.try_wait().unwrap().is_none(), "{}", log());
            count() >= goal
        });
    };
    // The power fails in the first half. The second is one long run.
    for mishap in 1..20 {
        reach(&mut node, mishap * READINGS / 20 + fastrand::usize(..200));
        if mishap < 10 && mishap % 3 != 0 {
            drop(node);
            node = boot();
        } else {
            drop(broker);
            broker = site.restart_broker(port);
        }
    }
    reach(&mut node, READINGS);
    let serials = serials.lock().unwrap();
    assert_eq!(serials.last(), Some(&(serials.len() - 1)));
    assert!(
        !fs::read_to_string(site.path("log"))
            .unwrap()
            .contains("full")
    );
}
