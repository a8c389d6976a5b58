//! The simulated board behind the host library. It runs a program that makes whichever call it is
//! sent, so a stock OCaml program meets the very bindings that a firmware does.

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

/// The primitives whose arguments can be copied to another process.
pub fn rows() -> impl Iterator<Item = &'static Primitive> {
    let board = ocaml_riot_bindings::table()
        .filter(|row| row.names[0].starts_with("riot_") && !row.arguments.contains(&Use::Escape));
    let singles = prims::table().filter(|row| {
        row.names[0].starts_with("ocaml_riot_float32_") && row.effect == Effect::Pure
    });
    board.chain(singles)
}

/// `relay.ml`, with an external and a case for each row. A `Float32.t` travels as a `float`.
fn source() -> Result<String> {
    let (mut externals, mut cases) = (String::new(), String::new());
    for row in rows() {
        let (name, types) = (row.names[0], "Obj.t -> ".repeat(row.arguments.len()));
        writeln!(externals, "external {name} : {types}Obj.t = \"{name}\"")?;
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
            "  | \"{name}\", [ {pattern}] -> Returned ({call}, [ {written}])"
        )?;
    }
    let template = include_str!("../host-lib/relay.ml");
    Ok(externals + &template.replace("  (* CASES *)\n", &cases))
}

/// Serves one board after another, until the host has gone.
pub fn serve() -> Result<()> {
    let (source, scratch) = (source()?, Transient::folder()?);
    let ocaml = Ocaml::from_environment();
    let entry = cache::checked_entry("relay", &source, |entry| {
        let path = scratch.path().join("relay.ml");
        fs::write(&path, &source)?;
        Ok(fs::write(
            entry.join("relay.bc"),
            ocaml.compile(&[path], &[])?.bytes,
        )?)
    })?;
    drop(scratch);
    let mut options = board_options();
    options.externals.extend(remote::TABLE);
    // It starts sooner so, and spends its time waiting.
    options.disabled.extend([Pass::Analysis]);
    let image = ocaml_riot_compiler::compile(&fs::read(entry.join("relay.bc"))?, &options)?.image();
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
        remote::report_end(&cause)?;
    }
}
