//! The sizes and symbols of a firmware file.

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use object::elf::{SHF_ALLOC, SHF_WRITE};
use object::{Object, ObjectSection, ObjectSymbol, SectionFlags, SymbolKind};

#[derive(Clone, Debug)]
pub struct Symbol {
    /// Demangled, without the hash.
    pub name: String,
    pub addresses: Range<u64>,
    /// A variable with an initial value is in both.
    pub in_flash: bool,
    pub in_ram: bool,
}

pub struct Elf {
    /// Code, constants and the initial values of variables.
    pub flash_bytes: u64,
    /// Variables, the arena included.
    pub ram_bytes: u64,
    /// Functions and data by address, with one name for each.
    pub symbols: Vec<Symbol>,
}

impl Elf {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let file = object::File::parse(&*bytes)
            .with_context(|| format!("{} is not an ELF file", path.display()))?;
        let mut symbols = Vec::new();
        for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
            let Some(section) = symbol.section_index() else {
                continue;
            };
            let (in_flash, in_ram) = placement(&file.section_by_index(section)?);
            // The lowest bit of a function's address only says that it is Thumb code.
            let start = symbol.address() & !u64::from(symbol.kind() == SymbolKind::Text);
            symbols.push(Symbol {
                name: format!("{:#}", rustc_demangle::demangle(symbol.name()?)),
                addresses: start..start + symbol.size(),
                in_flash,
                in_ram,
            });
        }
        symbols.sort_by_key(|symbol| (symbol.addresses.start, symbol.name.clone()));
        symbols.dedup_by_key(|symbol| symbol.addresses.start);
        let total = |counts: fn((bool, bool)) -> bool| {
            file.sections()
                .filter(|section| counts(placement(section)))
                .map(|section| section.size())
                .sum()
        };
        Ok(Self {
            flash_bytes: total(|(in_flash, _)| in_flash),
            ram_bytes: total(|(_, in_ram)| in_ram),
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

/// Whether `section` takes flash, and whether it takes RAM.
fn placement(section: &object::Section) -> (bool, bool) {
    let has = |flag: u32| matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(flag) != 0);
    (
        has(SHF_ALLOC) && section.file_range().is_some(),
        has(SHF_ALLOC) && has(SHF_WRITE),
    )
}
