//! The board behind the host library. It runs a program that makes whichever call it is sent, so a
//! stock OCaml program meets the very bindings that a firmware does.

pub mod live;

use std::fmt::Write;
use std::{fs, io};

use anyhow::Result;
use ocaml_riot_compiler::Pass;
use ocaml_riot_sim::{Options, remote};
use ocaml_riot_vm::host::{Plain, Settings};
use ocaml_riot_vm::{Effect, Primitive, Returns, Use, prims};

use crate::compilation::board_options;
use crate::interrupt::Transient;
use crate::ocaml::Ocaml;
use crate::{cache, simulator};

/// The primitives that can be called from another process. A call has its row's place in this list.
pub fn rows() -> impl Iterator<Item = &'static Primitive> {
    let is_named = |row: &Primitive, start| row.names[0].starts_with(start);
    let board = ocaml_riot_bindings::table().filter(move |row| {
        is_named(row, "riot_") && (!keeps_arguments(row) || row.returns != Returns::Never)
    });
    let singles = prims::table()
        .filter(move |row| is_named(row, "ocaml_riot_float32_") && row.effect == Effect::Pure);
    board.chain(singles)
}

/// Copies will not do for such a row, so the relay's source has a function of its name instead.
fn keeps_arguments(row: &Primitive) -> bool {
    row.arguments.contains(&Use::Escape)
}

/// The relay's bytecode, with `transport` and the rows that are wanted. A `Float32.t` travels as a `float`.
fn bytecode(transport: &str, is_wanted: impl Fn(&Primitive) -> bool) -> Result<Vec<u8>> {
    let (mut source, mut cases) = (transport.to_owned(), String::new());
    for (number, row) in rows().enumerate().filter(|(_, row)| is_wanted(row)) {
        let (name, types) = (row.names[0], "Obj.t -> ".repeat(row.arguments.len()));
        if !keeps_arguments(row) {
            writeln!(source, "external {name} : {types}Obj.t = \"{name}\"")?;
        }
        let (mut pattern, mut call, mut written) = (String::new(), name.to_owned(), String::new());
        for (index, usage) in row.arguments.iter().enumerate() {
            write!(pattern, "a{index}; ")?;
            match usage {
                Use::Single => write!(call, " (ocaml_riot_float32_of_float a{index})")?,
                _ => write!(call, " a{index}")?,
            }
            if *usage == Use::Write {
                write!(written, "({index}, a{index}); ")?;
            }
        }
        if row.returns == Returns::Single {
            call = format!("ocaml_riot_float32_to_float ({call})");
        }
        writeln!(
            cases,
            "  | {number}, [ {pattern}] -> Returned ({call}, [ {written}])"
        )?;
    }
    source += &include_str!("../../host-lib/relay.ml").replace("  (* CASES *)\n", &cases);
    let entry = cache::checked_entry("relay", &source, |entry| {
        let scratch = Transient::folder()?;
        let path = scratch.path().join("relay.ml");
        fs::write(&path, &source)?;
        let executable = Ocaml::from_environment().compile(&[path], &[])?;
        Ok(fs::write(entry.join("relay.bc"), executable.bytes)?)
    })?;
    Ok(fs::read(entry.join("relay.bc"))?)
}

/// Serves one simulated board after another, until the host has gone.
pub fn serve() -> Result<()> {
    let bytecode = bytecode(include_str!("../../host-lib/relay_simulated.ml"), |_| true)?;
    let mut options = board_options();
    options.externals.extend(remote::TABLE);
    // It starts sooner so, and spends its time waiting.
    options.disabled.extend([Pass::Analysis]);
    let image = ocaml_riot_compiler::compile(&bytecode, &options)?.image();
    let settings = Settings {
        memory: 64 << 20,
        stress: false,
    };
    loop {
        let options = Options {
            quiet: true,
            input: Box::new(io::empty()),
            output: Box::new(io::stderr()),
            ..Options::default()
        };
        let cause = match simulator::run(&image, &settings, options, &mut Plain) {
            Ok(0) => {
                "the script has stopped the board, or nothing is left to wake the program".into()
            }
            Ok(status) => format!("the board has ended with status {status}"),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => error.to_string(),
        };
        remote::send(b'E', cause.as_bytes())?;
    }
}
