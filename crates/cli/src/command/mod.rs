//! The command line, one file for each subcommand.

mod bind;
mod build;
mod dump;
mod host;
mod new;
mod pack;
mod push;
mod riot;
mod run;
mod size;
pub(crate) mod symbolize;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

use crate::ocaml::Rejected;
use crate::{interrupt, module};

#[derive(Parser)]
#[command(name = "ocaml-riot", version, about)]
#[command(after_help = "OCAMLC in the environment picks the OCaml compiler.")]
enum Command {
    /// Creates an application
    New(new::Arguments),
    /// Compiles a program as for a device, and runs it on the simulated board
    Run(run::Arguments),
    /// Opens OCaml's toplevel on the simulated or a live board, with an application's modules loaded
    Top(host::Top),
    /// Runs an application's tests/*.ml with stock OCaml, on the simulated board
    Test(host::Application),
    /// Writes an application's .merlin, which gives an editor completion and types
    Merlin(host::Application),
    /// Compiles a program to the Rust source that a firmware includes
    Build(build::Arguments),
    /// Replaces the program of a running board, over serial or CoAP
    Push(push::Arguments),
    /// Compiles a program to a signed update, for any board
    Pack(pack::Arguments),
    /// Writes an OCaml module for a C header, into the current folder
    Bind(bind::Arguments),
    /// Shows where a program's flash and RAM go
    Size(size::Arguments),
    /// Shows a program's code beside its source lines
    Dump(dump::Arguments),
    /// Copies a device's log, with its backtraces in words
    Symbolize(symbolize::Arguments),
    /// Prints the folder to add to EXTERNAL_MODULE_DIRS in an application's Makefile
    Module,
    #[command(subcommand, hide = true)]
    Riot(riot::Step),
    #[command(subcommand, hide = true)]
    Host(host::Step),
}

/// Runs the command line `arguments`, the first of which is the command's own name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    execute(Command::parse_from(arguments)).unwrap_or_else(|error| report(&error))
}

fn execute(command: Command) -> Result<ExitCode> {
    interrupt::watch().context("cannot watch for Ctrl-C")?;
    let out = &mut io::BufWriter::new(io::stdout());
    match command {
        Command::Run(arguments) => return run::run(arguments),
        Command::Top(top) => top.run()?,
        Command::Test(application) => application.test(out)?,
        Command::Merlin(application) => host::write_merlin(&application.folder)?,
        Command::Host(step) => host::run(&step, out)?,
        Command::Build(arguments) => build::run(&arguments)?,
        Command::Push(arguments) => push::run(arguments)?,
        Command::Pack(arguments) => pack::run(arguments)?,
        Command::Bind(arguments) => bind::run(&arguments, out)?,
        Command::Size(arguments) => size::run(&arguments, out)?,
        Command::Dump(arguments) => dump::run(&arguments, out)?,
        Command::Symbolize(arguments) => symbolize::run(&arguments, out)?,
        Command::New(arguments) => new::run(&arguments, out)?,
        Command::Riot(step) => riot::run(&step, out)?,
        Command::Module => writeln!(out, "{}", module::unpack()?.display())?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// Shows `error` to the user, and gives the status to end with.
pub fn report(error: &anyhow::Error) -> ExitCode {
    let kind = error.downcast_ref().map(io::Error::kind);
    if error.is::<Rejected>() {
        eprintln!("{error:#}");
    } else if kind != Some(ErrorKind::BrokenPipe) {
        eprintln!("error: {error:#}");
    }
    ExitCode::FAILURE
}
