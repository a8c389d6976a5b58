//! `ocaml-riot riot`: the steps that the module's build rules take.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::Result;
use ocaml_riot_vm::Primitive;

use crate::compilation::Compilation;
use crate::staticlib::Staticlib;
use crate::{externals, memory};

#[derive(clap::Subcommand)]
pub enum Step {
    /// Prints the services that the program reaches, and what RIOT must supply for them
    Needs(Compilation),
    /// Prints the bytes of the arena
    Arena {
        /// OCAML_MEMORY
        #[arg(long)]
        memory: Option<String>,
        /// RIOT's RAM_LEN
        #[arg(long, value_parser = memory::bytes)]
        ram: Option<u64>,
    },
    /// Builds the module's crate
    Staticlib(Staticlib),
    /// Checks that the symbols on standard input, from `nm -P`, define the program's externals
    CheckExternals(Compilation),
}

pub fn run(step: &Step, out: &mut impl Write) -> Result<()> {
    match step {
        Step::Needs(compilation) => {
            let compiled = compilation.compile_quietly()?;
            Ok(writeln!(out, "{}", needs(compiled.primitives()))?)
        }
        Step::Arena { memory, ram } => {
            let bytes = memory::for_board(memory.as_deref(), *ram)?;
            Ok(writeln!(out, "{bytes}")?)
        }
        Step::Staticlib(staticlib) => staticlib.build(),
        Step::CheckExternals(compilation) => externals::check(
            &compilation.compile_quietly()?,
            &io::read_to_string(io::stdin())?,
        ),
    }
}

/// Words such as `service:timer` and `module:ztimer_msec`, which `program.inc.mk` sorts by their kind.
fn needs<'a>(primitives: impl Iterator<Item = &'a Primitive>) -> String {
    let mut words = BTreeSet::new();
    for reached in primitives.filter_map(|primitive| primitive.needs) {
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
