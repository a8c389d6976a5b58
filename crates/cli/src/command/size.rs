//! `ocaml-riot size`.
//!
//! The image's sizes come from the compiler. The VM's are known only once it has been linked for a
//! board, so they come from the symbols of a firmware file.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Write;
use std::iter::successors;
use std::path::PathBuf;

use anyhow::Result;
use ocaml_riot_compiler::Compiled;
use ocaml_riot_compiler::map::Map;

use crate::compilation::Compilation;
use crate::elf::Elf;
use crate::lookup::{self, Relation};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    compilation: Compilation,
    /// The program's firmware, to show the bytes of each VM feature and of the rest too
    #[arg(long, value_name = "FILE")]
    elf: Option<PathBuf>,
    /// Shows what keeps a function, a module's functions or a primitive in the image
    #[arg(long, value_name = "NAME", conflicts_with = "elf")]
    why: Option<String>,
    /// How many rows each table has
    #[arg(long, value_name = "ROWS", default_value_t = 20)]
    top: usize,
}

/// Bytes of flash and of RAM, by name.
#[derive(Default)]
struct Table(BTreeMap<String, (u64, u64)>);

impl Table {
    fn add(&mut self, name: &str, flash: u64, ram: u64) {
        let row = self.0.entry(name.into()).or_default();
        *row = (row.0 + flash, row.1 + ram);
    }

    /// Adds a row for what the others leave of the totals.
    fn complete(&mut self, name: &str, flash: u64, ram: u64) {
        let listed = sum(self.0.values());
        self.add(
            name,
            flash.saturating_sub(listed.0),
            ram.saturating_sub(listed.1),
        );
    }

    fn print(mut self, title: &str, top: usize, out: &mut impl Write) -> Result<()> {
        self.0.retain(|_, bytes| *bytes != (0, 0));
        let total = sum(self.0.values());
        let mut rows: Vec<_> = self.0.into_iter().collect();
        rows.sort_by_key(|&(_, (flash, ram))| Reverse(flash + ram));
        if rows.len() > top.saturating_add(1) {
            let rest = rows.split_off(top);
            rows.push((
                format!("{} more", rest.len()),
                sum(rest.iter().map(|(_, bytes)| bytes)),
            ));
        }
        rows.push(("total".into(), total));
        writeln!(out, "{:>8} {:>8}  {title}", "flash", "RAM")?;
        for (name, (flash, ram)) in rows {
            writeln!(out, "{flash:8} {ram:8}  {name}")?;
        }
        Ok(writeln!(out)?)
    }
}

fn sum<'a>(rows: impl Iterator<Item = &'a (u64, u64)>) -> (u64, u64) {
    rows.fold((0, 0), |sum, row| (sum.0 + row.0, sum.1 + row.1))
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let compiled = arguments.compilation.compile()?;
    let map = compiled.map();
    if let Some(name) = &arguments.why {
        return why(&map, name, out);
    }
    let (mut modules, mut functions) = (Table::default(), Table::default());
    let code = map.functions.iter().flat_map(|function| &function.code);
    let code = code.map(|line| (&line.origins[0], line.bytes, false));
    let data = map
        .data
        .iter()
        .filter_map(|data| Some((data.owner.as_ref()?, data.bytes, data.mutable)));
    for (function, bytes, is_in_ram) in code.chain(data) {
        let (flash, ram) = (bytes.into(), if is_in_ram { bytes.into() } else { 0 });
        modules.add(module_of(function), flash, ram);
        functions.add(function, flash, ram);
    }
    let image = compiled.trimmed_image();
    for (mut table, title) in [
        (modules, "OCaml module"),
        (
            functions,
            "OCaml function, with its data and inlined copies",
        ),
    ] {
        table.complete(
            "(headers and the VM's tables)",
            image.bytes.len() as u64,
            image.statics_bytes().into(),
        );
        table.print(title, arguments.top, out)?;
    }
    match &arguments.elf {
        Some(path) => firmware(&Elf::read(path)?).print("Part of the firmware", arguments.top, out),
        None => primitives(&compiled, out),
    }
}

/// `Stdlib.List` for `Stdlib.List.map`, and `Main` for `Main.Sensor.read`.
fn module_of(function: &str) -> &str {
    let mut dots = function.match_indices('.').map(|(index, _)| index);
    let is_in_stdlib = function
        .strip_prefix("Stdlib.")
        .is_some_and(|rest| rest.starts_with(char::is_uppercase));
    dots.nth(is_in_stdlib.into())
        .map_or(function, |end| &function[..end])
}

/// The VM feature, or other part of a firmware, that the symbol `name` belongs to.
fn feature_of(name: &str) -> String {
    let module_after =
        |prefix: &str| Some(name.split_once(prefix)?.1.split("::").next()?.to_owned());
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    if let Some(family) = module_after("ocaml_riot_vm::prims::") {
        format!("VM: {family} primitives")
    } else if let Some(family) = module_after("ocaml_riot_bindings::") {
        format!("VM: {family} externals")
    } else if has(&["OCAML_IMAGE"]) {
        "the image".into()
    } else if has(&["OCAML_RAM"]) {
        "the arena and the image's variables".into()
    } else if has(&["ocaml_riot_vm::collector"]) {
        "VM: collector".into()
    } else if has(&["libm::"]) {
        "VM: mathematical functions".into()
    } else if has(&["__aeabi_", "ocaml_riot_builtins", "compiler_builtins"])
        || name.starts_with("__") && has(&["df", "di3", "di4"])
    {
        "arithmetic and copying routines".into()
    } else if has(&["ocaml_riot", "::program::", "firmware::main"]) {
        "VM: interpreter".into()
    } else {
        OTHER.into()
    }
}

const OTHER: &str = "system, libraries and unnamed constants";

fn firmware(elf: &Elf) -> Table {
    let mut table = Table::default();
    // Some routines have several entry points, whose symbols overlap.
    let mut end = 0;
    for symbol in &elf.symbols {
        let bytes = symbol
            .addresses
            .end
            .saturating_sub(symbol.addresses.start.max(end));
        end = end.max(symbol.addresses.end);
        table.add(
            &feature_of(&symbol.name),
            bytes * u64::from(symbol.in_flash),
            bytes * u64::from(symbol.in_ram),
        );
    }
    table.complete(OTHER, elf.flash_bytes, elf.ram_bytes);
    table
}

fn primitives(compiled: &Compiled, out: &mut impl Write) -> Result<()> {
    let mut features = BTreeMap::<_, Vec<_>>::new();
    for primitive in compiled.primitives() {
        features
            .entry(feature_of(primitive.path))
            .or_default()
            .push(primitive.names[0]);
    }
    writeln!(
        out,
        "VM: interpreter, with {} opcodes",
        compiled.trimmed_image().numbering.0.len()
    )?;
    for (feature, names) in features {
        writeln!(out, "{feature}: {}", names.join(", "))?;
    }
    Ok(writeln!(
        out,
        "\nFor the bytes that these take, give the firmware with --elf."
    )?)
}

fn why(map: &Map, name: &str, out: &mut impl Write) -> Result<()> {
    for (function, relation) in lookup::functions(map, name)? {
        match relation {
            Relation::Named => {}
            Relation::Inlines => write!(out, "{name} is inlined in ")?,
            Relation::CallsPrimitive => write!(out, "{name} is called by ")?,
        }
        writeln!(out, "{} ({} bytes)", function.name, function.bytes)?;
        let holders = successors(function.holder, |&(index, _)| map.functions[index].holder);
        for (index, through_data) in holders {
            let way = if through_data { "the data of " } else { "" };
            writeln!(out, "  kept by {way}{}", map.functions[index].name)?;
        }
    }
    Ok(())
}
