//! The sizes and symbols of a firmware file.

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

#[derive(Clone, Debug)]
pub struct Symbol {
    /// Demangled, without the hash.
    pub name: String,
    pub addresses: Range<u64>,
}

pub struct Elf {
    /// Code, constants and the initial values of variables.
    pub flash_bytes: u64,
    /// Variables, the arena included and the C stack not.
    pub ram_bytes: u64,
    /// Functions and data by address, with one name for each.
    pub symbols: Vec<Symbol>,
}

impl Elf {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let file = object::File::parse(&*bytes)?;
        let total = |names: [&str; 3]| {
            let sections = names.iter().filter_map(|name| file.section_by_name(name));
            sections.map(|section| section.size()).sum()
        };
        let mut symbols = Vec::new();
        for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
            // The lowest bit of a function's address only says that it is Thumb code.
            let start = symbol.address() & !u64::from(symbol.kind() == SymbolKind::Text);
            symbols.push(Symbol {
                name: format!("{:#}", rustc_demangle::demangle(symbol.name()?)),
                addresses: start..start + symbol.size(),
            });
        }
        symbols.sort_by_key(|symbol| (symbol.addresses.start, symbol.name.clone()));
        symbols.dedup_by_key(|symbol| symbol.addresses.start);
        Ok(Self {
            flash_bytes: total([".text", ".rodata", ".data"]),
            ram_bytes: total([".data", ".bss", ".noinit"]),
            symbols,
        })
    }

    /// The first symbol whose name ends in `suffix`.
    pub fn named(&self, suffix: &str) -> Option<&Symbol> {
        self.symbols
            .iter()
            .find(|symbol| symbol.name.ends_with(suffix))
    }

    /// The last symbol that begins at or before `address`.
    pub fn at(&self, address: u64) -> Option<&Symbol> {
        let after = self
            .symbols
            .partition_point(|symbol| symbol.addresses.start <= address);
        self.symbols[..after].last()
    }
}
