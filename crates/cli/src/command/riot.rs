//! `ocaml-riot riot`: the steps that the module's build rules take.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::{Error, Result, bail};
use ocaml_riot_vm::Service;

use crate::compilation::Compilation;
use crate::staticlib::Staticlib;
use crate::update::firmware::Firmware;
use crate::{externals, memory};

#[derive(clap::Subcommand)]
pub enum Step {
    /// Prints the services that the program reaches, and what RIOT must supply for them
    Needs {
        #[command(flatten)]
        compilation: Compilation,
        #[command(flatten)]
        firmware: Firmware,
    },
    /// Prints the bytes of the arena
    Arena {
        /// OCAML_MEMORY
        #[arg(long)]
        memory: Option<String>,
        /// RIOT's RAM_LEN
        #[arg(long, value_parser = memory::bytes)]
        ram: Option<u64>,
    },
    /// Prints the bytes of a slot for updates
    Slot {
        /// OCAML_UPDATE_SIZE
        size: String,
    },
    /// Builds the module's crate
    Staticlib(Staticlib),
    /// Checks that the symbols on standard input, from `nm -P`, define the program's externals
    CheckExternals(Compilation),
}

pub fn run(step: &Step, out: &mut impl Write) -> Result<()> {
    match step {
        Step::Needs {
            compilation,
            firmware,
        } => {
            let compiled = compilation.compile_quietly()?;
            let words = if firmware.takes_updates() {
                let rows = firmware.primitives(&compiled)?;
                needs(
                    rows.iter()
                        .filter_map(|row| row.needs)
                        .chain([firmware.service()]),
                )
            } else {
                needs(compiled.primitives().filter_map(|row| row.needs))
            };
            Ok(writeln!(out, "{words}")?)
        }
        Step::Arena { memory, ram } => {
            let bytes = memory::for_board(memory.as_deref(), *ram)?;
            Ok(writeln!(out, "{bytes}")?)
        }
        Step::Slot { size } => match memory::bytes(size).map_err(Error::msg)? {
            bytes @ 1024..=0x100_0000 => Ok(writeln!(out, "{bytes}")?),
            _ => bail!("a slot for updates has from 1K to 16M"),
        },
        Step::Staticlib(staticlib) => staticlib.build(),
        Step::CheckExternals(compilation) => externals::check(
            &compilation.compile_quietly()?,
            &io::read_to_string(io::stdin())?,
        ),
    }
}

/// Words such as `service:timer` and `module:ztimer_msec`, which `program.inc.mk` sorts by their kind.
fn needs(services: impl Iterator<Item = &'static Service>) -> String {
    let mut words = BTreeSet::new();
    for reached in services {
        reached.visit(&mut |service| {
            for (kind, names) in [
                ("service", &[service.name][..]),
                ("module", service.modules),
                ("package", service.packages),
                ("feature", service.features),
            ] {
                words.extend(names.iter().map(|name| format!("{kind}:{name}")));
            }
        });
    }
    Vec::from_iter(words).join(" ")
}
