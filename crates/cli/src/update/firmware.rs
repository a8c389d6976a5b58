//! What a firmware that takes updates holds, on a board and in the simulator.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use ocaml_riot_bindings::update;
use ocaml_riot_compiler::Compiled;
use ocaml_riot_compiler::updatable::{HOSTED_BASES, Updatable};
use ocaml_riot_sim::Slots;
use ocaml_riot_update::host::{self, linked};
use ocaml_riot_vm::host::LINKED_BASES;
use ocaml_riot_vm::{Primitive, Service};

use super::packing::{self, Packed};
use super::{families, keys};
use crate::program::Program;

/// The families that hardly any edit could be made without.
const BASIC: &str = "arrays backtraces channels compare hash integers objects reserve strings sys";

#[derive(Clone, Default, clap::Args)]
pub struct Firmware {
    /// Makes the board take the updates that this key's private half has signed
    #[arg(long, value_name = "PUBLIC.pem")]
    pub update_key: Option<PathBuf>,
    /// The families of primitives that updates may use besides the program's own, or `all` [default: all to run, else none]
    #[arg(long, value_name = "LIST")]
    pub update_families: Option<String>,
    /// The sequence number of the program itself
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = packing::sequence)]
    pub update_sequence: u64,
    /// The application that updates must be for [default: the name of the program's folder]
    #[arg(long, value_name = "NAME")]
    pub application: Option<String>,
    /// Makes the board take updates over its console
    #[arg(long, hide = true)]
    pub update_serial: bool,
    /// RIOT's FEATURES_PROVIDED, for `all`
    #[arg(long, hide = true)]
    pub board_features: Option<String>,
    /// The services that `all` leaves out
    #[arg(long, hide = true, default_value = "")]
    pub board_lacks: String,
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ' ', '\t']).filter(|word| !word.is_empty())
}

/// The services that a family needs, directly or not.
fn needs(family: &str) -> Vec<&'static Service> {
    let mut services = Vec::new();
    for service in families::members(family).filter_map(|row| row.needs) {
        service.visit(&mut |service| services.push(service));
    }
    services
}

impl Firmware {
    pub fn takes_updates(&self) -> bool {
        self.update_key.is_some() || self.update_serial
    }

    /// The service of the ways by which updates come.
    pub fn service(&self) -> &'static Service {
        match self.update_serial {
            true => &update::LINK,
            false => &update::SERVICE,
        }
    }

    fn board_has(&self, service: &Service) -> bool {
        let provides =
            |list| (service.features.iter()).all(|it| words(list).any(|word| word == *it));
        self.board_features.as_deref().is_none_or(provides)
            && words(&self.board_lacks).all(|name| name != service.name)
    }

    /// The firmware's primitives, with the application's own last.
    pub fn primitives(&self, compiled: &Compiled) -> Result<Vec<Primitive>> {
        let all = families::all();
        let reached = compiled.primitives().map(families::id);
        let mut chosen: BTreeSet<_> = reached
            .filter_map(families::of)
            .chain(words(BASIC))
            .collect();
        for word in words(self.update_families.as_deref().unwrap_or_default()) {
            if word == "all" {
                let is_there = |name: &&str| needs(name).iter().all(|it| self.board_has(it));
                chosen.extend(all.iter().copied().filter(is_there));
                continue;
            }
            ensure!(
                all.contains(word),
                "there is no family of primitives called `{word}`\nhelp: they are {}, or write `all`",
                Vec::from_iter(all).join(", ")
            );
            chosen.insert(word);
        }
        let mut services: Vec<_> = chosen.iter().flat_map(|name| needs(name)).collect();
        self.service().visit(&mut |service| services.push(service));
        chosen.extend(services.iter().map(|service| service.name));
        let own = compiled.primitives().filter(|row| row.is_foreign());
        let rows: Vec<_> = (chosen
            .iter()
            .flat_map(|name| families::members(name))
            .copied())
        .chain(own.copied())
        .collect();
        ensure!(
            rows.iter().map(families::id).collect::<BTreeSet<_>>().len() == rows.len(),
            "an external of the application's has the checksum of another primitive\nhelp: rename it"
        );
        Ok(rows)
    }

    fn first_program(&self, compiled: &Compiled, program: &Program) -> Result<Packed> {
        let application = packing::application(self.application.as_deref(), program)?;
        Packed::new(
            compiled,
            application,
            self.update_sequence,
            Duration::ZERO,
            None,
        )
    }

    fn key(&self) -> Result<Option<[u8; 32]>> {
        self.update_key.as_deref().map(keys::public).transpose()
    }

    /// What [`Compiled::rust_source`] is to a firmware without updates.
    pub fn rust_source(
        &self,
        compiled: &Compiled,
        program: &Program,
        memory: u32,
    ) -> Result<String> {
        let (first, rows) = (
            self.first_program(compiled, program)?,
            self.primitives(compiled)?,
        );
        first.remember(compiled);
        Ok(compiled.updatable_source(&Updatable {
            image: &first.image,
            file: &linked(first.file(), HOSTED_BASES),
            primitives: &Vec::from_iter(rows.iter().map(|row| (families::id(row), *row))),
            key: self.key()?,
            memory,
        })?)
    }

    /// The same firmware for the simulator, with empty slots.
    pub fn slots(&self, compiled: &Compiled, program: &Program, memory: u32) -> Result<Slots> {
        let (first, rows) = (
            self.first_program(compiled, program)?,
            self.primitives(compiled)?,
        );
        if self.update_serial {
            first.remember(compiled);
        }
        let number = |row: &Primitive| {
            let name = row.names[row.names.len() - 1];
            let is_own = |own: Option<_>| own == Some((name, row.arguments.len()));
            let mut matches = families::rows()
                .map(|it| it == row)
                .chain(compiled.foreign().map(is_own));
            matches
                .position(|is_it| is_it)
                .expect("it came from one of these")
        };
        let firmware = host::Firmware {
            first_program: linked(first.file(), LINKED_BASES),
            key: self.key()?,
            primitives: rows.iter().map(families::id).collect(),
            ram_bytes: first.image.statics_bytes() + memory,
            bases: LINKED_BASES,
        };
        Ok(Slots::new(firmware, rows.iter().map(number).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_basic_families_exist_and_need_nothing_of_riot() {
        for name in words(BASIC) {
            assert!(
                families::all().contains(name) && needs(name).is_empty(),
                "{name}"
            );
        }
    }
}
