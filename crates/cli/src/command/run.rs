//! `ocaml-riot run`. The standard streams and the exit status are the program's.

use std::io::{self, Cursor, IsTerminal, Read};
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ocaml_riot_bindings::{console, network::dns};
use ocaml_riot_compiler::{Backtraces, Compiled};
use ocaml_riot_sim::{Folder, Loopback, Options, Slots};
use ocaml_riot_vm::host::{Plain, Settings};

use crate::compilation::{Compilation, board_options};
use crate::facts::{self, Surroundings};
use crate::interrupt::Output;
use crate::profile::Profile;
use crate::update::{firmware::Firmware, port::Simulated};
use crate::{host, memory, script};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    compilation: Compilation,
    /// The arena that holds heap and stack, such as 65536 or 64K [default: the Makefile's OCAML_MEMORY, or 1M]
    #[arg(long, value_name = "BYTES", value_parser = memory::parse)]
    memory: Option<u32>,
    /// The folder that holds the program's files [default: it has none]
    #[arg(long, value_name = "FOLDER")]
    files: Option<PathBuf>,
    #[command(flatten)]
    firmware: Firmware,
    /// Keeps the board's slots for updates from one run to the next [default: they start empty]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["profile", "stats", "heap_sites"])]
    flash: Option<PathBuf>,
    /// Cuts the power during the Nth erase or write of a word in those slots, and ends with status 3
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    cut_power: Option<u64>,
    /// Puts the console on a pseudo-terminal that `push --port` can use, and makes PATH a link to it
    #[arg(long, value_name = "PATH", conflicts_with_all = ["virtual_time", "check_facts", "profile", "stats", "heap_sites"])]
    serial: Option<PathBuf>,
    /// Collects at every allocation, to test the VM
    #[arg(long)]
    gc_stress: bool,
    /// First tests what the optimiser assumes against runs of the program, up to so many values each.
    /// Standard input that is no terminal is read to its end before they start
    #[arg(long, value_name = "VALUES", num_args = 0..=1, require_equals = true, default_missing_value = "10000000", value_parser = clap::value_parser!(u64).range(1..))]
    check_facts: Option<u64>,
    /// What happens around the board: button presses, sensor values, I2C devices, input
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Ends the run after this much virtual time, such as 500ms, 10s or 60days
    #[arg(long = "for", value_name = "TIME", value_parser = humantime::parse_duration)]
    limit: Option<Duration>,
    /// Sleeps in earnest [default: at a terminal, unless there is a script or a time limit]
    #[arg(long)]
    real_time: bool,
    /// Keeps to virtual time though sockets are open, for a program that talks only to itself
    #[arg(long, conflicts_with = "real_time")]
    virtual_time: bool,
    /// The port on ::1 where the program's CoAP server listens
    #[arg(long, value_name = "PORT", default_value_t = Loopback::default().coap_port)]
    coap_port: u16,
    /// Lets the board reach, and be reached by, all that the host can [default: only its loopback]
    #[arg(long, conflicts_with = "virtual_time")]
    host_network: bool,
    /// A name server that the network announces, such as 127.0.0.1:5353 [default: the host's with
    /// --host-network, else none]
    #[arg(long, value_name = "ADDRESS[:PORT]", value_parser = name_server)]
    name_server: Vec<SocketAddr>,
    /// Writes the pins and LEDs as a waveform, when the run ends
    #[arg(long, value_name = "FILE")]
    vcd: Option<PathBuf>,
    /// Leaves out the log of what the board does
    #[arg(long, short)]
    quiet: bool,
    /// Lists time and allocation by function and line, and draws a flame graph
    #[arg(long, value_name = "SVG", num_args = 0..=1, require_equals = true, default_missing_value = "flamegraph.svg", conflicts_with = "gc_stress")]
    profile: Option<PathBuf>,
    /// Sums up the run's memory, and says what OCAML_MEMORY it needs
    #[arg(long, conflicts_with = "gc_stress")]
    stats: bool,
    /// Like --stats, with the live memory by the line that allocated it
    #[arg(long, conflicts_with = "gc_stress")]
    heap_sites: bool,
}

fn create(path: &Path) -> Result<Box<dyn io::Write>> {
    Ok(Box::new(Output::create(path).with_context(|| {
        format!("cannot write {}", path.display())
    })?))
}

fn name_server(text: &str) -> Result<SocketAddr> {
    let without_port = text.parse::<IpAddr>().map(|ip| (ip, dns::PORT).into());
    match without_port.or_else(|_| text.parse::<SocketAddr>()) {
        Ok(server) if server.port() != 0 => Ok(server),
        _ => bail!("expected an address such as 127.0.0.1, 127.0.0.1:5353 or [::1]:5353"),
    }
}

/// Those of the text of a `resolv.conf`.
fn listed_name_servers(text: &str) -> Vec<SocketAddr> {
    let server = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["nameserver", address, ..] => name_server(address).ok(),
        _ => None,
    };
    text.lines().filter_map(server).collect()
}

impl Arguments {
    fn name_servers(&self) -> Vec<SocketAddr> {
        if self.host_network && self.name_server.is_empty() {
            // A host without the file has none.
            let text = std::fs::read("/etc/resolv.conf").unwrap_or_default();
            return listed_name_servers(&String::from_utf8_lossy(&text));
        }
        self.name_server.clone()
    }

    fn memory(&self) -> Result<u32> {
        match (
            self.memory,
            self.compilation.program.setting("OCAML_MEMORY"),
        ) {
            (Some(bytes), _) => Ok(bytes),
            (None, None) => Ok(1 << 20),
            (None, Some(setting)) => Ok(memory::for_board(Some(&setting), None)? as u32),
        }
    }

    fn slots(&self, compiled: &Compiled) -> Result<Slots> {
        let mut firmware = self.firmware.clone();
        firmware.update_serial = self.serial.is_some();
        if !firmware.takes_updates() && self.flash.is_none() {
            return Ok(Slots::default());
        }
        firmware.update_families.get_or_insert("all".into());
        let slots = firmware.slots(compiled, &self.compilation.program, self.memory()?)?;
        let slots = slots.cut_at(self.cut_power);
        let Some(path) = &self.flash else {
            return Ok(slots);
        };
        (slots.kept_in(path)).with_context(|| format!("cannot use {} as flash", path.display()))
    }
}

pub fn run(mut arguments: Arguments) -> Result<ExitCode> {
    arguments
        .compilation
        .backtrace
        .get_or_insert(Backtraces::Names);
    let (compiled, _) = arguments
        .compilation
        .compile_with(ocaml_riot_compiler::Options {
            is_simulated: true,
            keeps_facts: arguments.check_facts.is_some(),
            ..board_options()
        })?;
    let settings = Settings {
        memory: arguments.memory()?,
        stress: arguments.gc_stress,
    };
    let folder = |path: PathBuf| {
        Folder::new(&path).with_context(|| format!("cannot use the folder {}", path.display()))
    };
    let is_watched =
        arguments.script.is_none() && arguments.limit.is_none() && io::stdout().is_terminal();
    let board = || {
        Ok(Options {
            script: script::read(arguments.script.as_deref())?,
            limit: arguments.limit,
            input_is_shared: compiled
                .primitives()
                .any(|primitive| primitive.needs == Some(&console::SERVICE)),
            foreign: host::externals(&arguments.compilation.program.paths[0], &compiled)?,
            ..Options::default()
        })
    };
    let slots = arguments.slots(&compiled)?;
    let port = |path: &Path| {
        Simulated::at(path).with_context(|| format!("cannot make the port {}", path.display()))
    };
    let (_port, serial) = arguments.serial.as_deref().map(port).transpose()?.unzip();
    let mut options = Options {
        real_time: arguments.real_time || serial.is_some() || is_watched && !arguments.virtual_time,
        slots,
        serial,
        loopback: Loopback {
            coap_port: arguments.coap_port,
            virtual_time: arguments.virtual_time,
            unplugged: false,
            host_network: arguments.host_network,
            name_servers: arguments.name_servers(),
        },
        quiet: arguments.quiet,
        input_is_typed: io::stdin().is_terminal(),
        waveform: arguments.vcd.as_deref().map(create).transpose()?,
        files: arguments.files.clone().map(folder).transpose()?,
        ..board()?
    };
    if let Some(budget) = arguments.check_facts {
        // Each run reads the same input, so what has yet to be typed is only for the real one.
        let mut input = Vec::new();
        if !options.input_is_typed {
            options.input.read_to_end(&mut input)?;
            options.input = Box::new(Cursor::new(input.clone()));
        }
        let surroundings = Surroundings {
            input: &input,
            files: arguments.files.as_deref(),
            board: &board,
        };
        facts::check(&compiled, &settings, &surroundings, budget)?;
    }
    let stats = arguments.stats || arguments.heap_sites;
    let status = if stats || arguments.profile.is_some() {
        let graph = arguments.profile.as_deref().map(create).transpose()?;
        let (status, profile) = Profile::watch(&compiled, &settings, options, stats)?;
        if let Some((mut graph, path)) = graph.zip(arguments.profile) {
            profile.write_costs(&mut io::stderr())?;
            graph.write_all(profile.flame_graph().as_bytes())?;
            eprintln!("\nThe flame graph is in {}", path.display());
        }
        if stats {
            profile.write_memory(arguments.heap_sites, &mut io::stderr())?;
        }
        status
    } else {
        crate::simulator::run(&compiled.image(), &settings, options, &mut Plain)?
    };
    // As the operating system does with what `exit` is given.
    Ok(ExitCode::from(status as u8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hosts_name_servers_are_its_nameserver_lines() {
        let text = "# nameserver 192.0.2.9\nsearch example\nnameserver\t192.0.2.1 # ours\r\nnameserver ::1";
        let expected = ["192.0.2.1:53", "[::1]:53"].map(|it| it.parse().unwrap());
        assert_eq!(listed_name_servers(text), expected);
    }
}
