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
    /// Prints the features of the module's crate that the program needs
    Features(Compilation),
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
        Step::Features(compilation) => {
            let compiled = compilation.compile_quietly()?;
            let features: BTreeSet<_> = compiled
                .primitives()
                .filter_map(feature)
                .chain(["riot"])
                .chain(compiled.needs_monitor().then_some("monitor"))
                .collect();
            Ok(writeln!(out, "{}", Vec::from_iter(features).join(" "))?)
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

/// The feature without which a primitive cannot work on RIOT.
fn feature(primitive: &Primitive) -> Option<&'static str> {
    let family = || ocaml_riot_bindings::family(primitive.names[0]);
    (primitive.needs.map(|service| service.name))
        .or_else(|| family().filter(|_| primitive.roles.is_empty()))
}

#[cfg(test)]
mod tests {
    /// A feature that the crate lacked would surface only in a RIOT build.
    #[test]
    fn every_feature_is_one_of_the_crate() {
        let manifest = include_str!("../../module/Cargo.toml.in");
        let primitives = ocaml_riot_vm::prims::table().chain(ocaml_riot_bindings::table());
        let features: Vec<_> = primitives.filter_map(super::feature).collect();
        assert!(
            ["stdin", "entropy", "clock", "i2c"]
                .iter()
                .all(|feature| features.contains(feature))
        );
        for feature in features {
            assert!(manifest.contains(&format!("\n{feature} = [")), "{feature}");
        }
    }
}
