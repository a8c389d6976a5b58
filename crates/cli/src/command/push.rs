//! `ocaml-riot push`. Standard output is the board's, and standard error the command's own.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use ocaml_riot_compiler::{Backtraces, Compiled};
use ocaml_riot_update::file::{File, START};
use ocaml_riot_update::host::{KeyPair, is_intact};

use super::report;
use crate::compilation::Compilation;
use crate::update::packing::{self, Packed, Packing};
use crate::update::{coap, history, port::Port, serial::Link, watch::Watch};

/// How often typing and saving are looked for.
const GLANCE: Duration = Duration::from_millis(15);
const STARTING: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[command(
    after_help = "PROGRAM may be an update from `pack`. For a node on a network, \
                        give coap://[ADDRESS]/update in the place of --port."
)]
pub struct Arguments {
    #[command(flatten)]
    compilation: Compilation,
    /// The board's serial port, such as /dev/ttyACM0
    #[arg(long, value_name = "DEVICE")]
    port: Option<PathBuf>,
    #[arg(long, default_value_t = 115_200, value_parser = clap::value_parser!(u32).range(1..))]
    baud: u32,
    /// Pushes again whenever a source is saved
    #[arg(long)]
    watch: bool,
    /// Ends so long after the push, such as 0s or 2s [default: at Ctrl-C]
    #[arg(long = "for", value_name = "TIME", value_parser = humantime::parse_duration)]
    limit: Option<Duration>,
    #[command(flatten)]
    packing: Packing,
}

enum Load {
    Program(Box<Compiled>),
    /// The file of an update, which is whole.
    Packed(Vec<u8>),
}

fn whole(bytes: &[u8]) -> Option<File<'_>> {
    File::at(bytes).filter(|file| file.bytes().len() == bytes.len() && is_intact(*file))
}

impl Arguments {
    /// Takes a network address out of the paths and the port.
    fn take_address(&mut self) -> Option<String> {
        let address = |path: &Path| {
            let text = path.to_str()?;
            (text.starts_with("coap://") || text.starts_with("coaps://")).then(|| text.to_owned())
        };
        let paths = &mut self.compilation.program.paths;
        let Some(place) = paths.iter().position(|path| address(path).is_some()) else {
            return address(&self.port.take_if(|port| address(port).is_some())?);
        };
        let found = paths.remove(place);
        if paths.is_empty() {
            paths.push(".".into());
        }
        address(&found)
    }

    fn load(&self) -> Result<Load> {
        let magic = &START[..START.len() - 1];
        if let [path] = &self.compilation.program.paths[..]
            && path.is_file()
            && let Ok(bytes) = fs::read(path)
            && bytes.starts_with(magic)
        {
            let Packing {
                key,
                sequence,
                application,
                trial,
                ..
            } = &self.packing;
            let path = path.display();
            ensure!(
                key.is_none() && sequence.is_none() && application.is_none() && trial.is_none(),
                "{path} is packed already\nhelp: leave out --key, --sequence, --application and --trial"
            );
            ensure!(
                bytes.starts_with(START),
                "{path} is from another release of ocaml-riot"
            );
            let file = whole(&bytes).with_context(|| format!("{path} is truncated or altered"))?;
            history::remember(file, None);
            return Ok(Load::Packed(bytes));
        }
        Ok(Load::Program(Box::new(self.compilation.compile()?)))
    }

    fn push_to_node(&self, address: &str) -> Result<()> {
        let mut node = coap::Node::at(address)?;
        let (bytes, compiled) = match self.load()? {
            Load::Packed(bytes) => (bytes, None),
            Load::Program(compiled) => {
                let packed = self.packing.signed(&compiled, &self.compilation.program)?;
                (packed.bytes, Some(compiled))
            }
        };
        let file = File::at(&bytes).expect("it is whole");
        node.install(file, compiled.as_deref())?;
        eprintln!("The node has accepted update {}", file.header().sequence());
        Ok(())
    }

    fn push_to_board(&self, link: &mut Link, key: Option<&KeyPair>) -> Result<()> {
        let (since, is_ready) = (Instant::now(), AtomicBool::new(false));
        let (load, about) = thread::scope(|scope| {
            let board = scope.spawn(|| link.prepare(&is_ready));
            let load = self.load();
            is_ready.store(true, Ordering::Relaxed);
            (load, board.join().expect("it does not panic"))
        });
        let (load, about) = (load?, about?);
        let (bytes, compiled) = match load {
            Load::Packed(bytes) => (bytes, None),
            Load::Program(compiled) => {
                // A board without a key is for trying any program on.
                let application = match self.packing.application.as_deref() {
                    None if !about.has_key => about.application,
                    given => packing::application(given, &self.compilation.program)?,
                };
                let next = if about.has_key {
                    about.highest.saturating_add(1)
                } else {
                    0
                };
                let sequence = self.packing.sequence.unwrap_or(next);
                let trial = self.packing.trial.unwrap_or_default();
                let packed = Packed::new(&compiled, application, sequence, trial, key)?;
                packed.remember(&compiled);
                (packed.bytes, Some(compiled))
            }
        };
        let file = File::at(&bytes).expect("it is whole");
        let sent = link.install(about, file, compiled.as_deref())?;
        let (length, seconds) = (bytes.len(), since.elapsed().as_secs_f32());
        eprintln!("Pushed {length} bytes, as {sent}, in {seconds:.2} s");
        Ok(())
    }
}

/// Standard input, in the pieces in which it comes.
fn typing() -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::sync_channel(0);
    thread::spawn(move || {
        let mut piece = [0; 64];
        while let Ok(count @ 1..) = io::stdin().read(&mut piece)
            && sender.send(piece[..count].to_vec()).is_ok()
        {}
    });
    receiver
}

pub fn run(mut arguments: Arguments) -> Result<()> {
    let key = arguments.packing.check()?;
    if let Some(address) = arguments.take_address() {
        ensure!(
            arguments.port.is_none() && !arguments.watch,
            "--port and --watch are for a serial line, and {address} is on a network"
        );
        arguments
            .compilation
            .backtrace
            .get_or_insert(Backtraces::Names);
        return arguments.push_to_node(&address);
    }
    arguments
        .compilation
        .backtrace
        .get_or_insert(Backtraces::Positions);
    let port = arguments.port.as_deref().context(
        "there is no board to push to\nhelp: give --port /dev/ttyACM0 or coap://[ADDRESS], or use `make push`",
    )?;
    let mut link = Link::new(Port::open(port, arguments.baud)?);
    let mut watch = (arguments.watch).then(|| Watch::new(&arguments.compilation.program));
    let push = |link: &mut Link| match arguments.push_to_board(link, key.as_ref()) {
        // The next save may mend it.
        Err(error) if arguments.watch && link.port.is_open() => {
            report(&error);
            Ok(())
        }
        outcome => outcome,
    };
    push(&mut link)?;
    let (since, typing) = (Instant::now(), typing());
    while arguments.limit.is_none_or(|limit| since.elapsed() < limit) {
        link.listen(GLANCE)?;
        // What is sent while the board restarts is lost.
        if since.elapsed() > STARTING
            && let Ok(typed) = typing.try_recv()
        {
            link.port.write(&typed)?;
        }
        if watch.as_mut().is_some_and(Watch::has_changed) {
            push(&mut link)?;
        }
    }
    Ok(())
}
