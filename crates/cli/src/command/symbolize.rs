//! `ocaml-riot symbolize`: copies a device's log, with its backtraces in words.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSection};
use ocaml_riot_image::source_map::{Entry, SourceMap};
use ocaml_riot_vm::monitor::text::{COMPACT, write_backtrace};

use crate::update::history;

#[derive(clap::Args)]
pub struct Arguments {
    /// The firmware's ELF file, or an application's folder, which has it in bin/
    #[arg(default_value = ".")]
    firmware: PathBuf,
    /// The log [default: standard input]
    log: Option<PathBuf>,
}

/// The table of a firmware, unless it was built without backtraces.
fn table_of(elf: &Path) -> Result<Option<Vec<u8>>> {
    let bytes = fs::read(elf).with_context(|| format!("cannot read {}", elf.display()))?;
    let file = object::File::parse(&*bytes).ok().with_context(|| {
        format!(
            "{} is not an ELF file\nhelp: name the firmware first and the log second",
            elf.display()
        )
    })?;
    let section = file.section_by_name(".ocaml_sites");
    Ok(section
        .map(|section| section.data().map(<[u8]>::to_vec))
        .transpose()?)
}

fn tables(firmware: &Path) -> Result<Vec<Vec<u8>>> {
    let inside = |folder: PathBuf| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let files: Vec<_> = match firmware.is_dir() {
        true => inside(firmware.join("bin"))
            .flat_map(inside)
            .filter(|file| file.extension().is_some_and(|e| e == "elf"))
            .collect(),
        false => vec![firmware.into()],
    };
    ensure!(
        !files.is_empty(),
        "{} has no firmware in bin/\nhelp: name the ELF file that the device runs",
        firmware.display()
    );
    let tables = files
        .iter()
        .filter_map(|file| table_of(file).transpose())
        .collect::<Result<Vec<_>>>()?;
    ensure!(
        !tables.is_empty(),
        "{} holds no OCaml backtraces\nhelp: it was stripped, or built with OCAML_BACKTRACE = none",
        firmware.display()
    );
    Ok(tables)
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let tables = tables(&arguments.firmware)?;
    let mut log: Box<dyn BufRead> = match &arguments.log {
        Some(path) => Box::new(BufReader::new(
            File::open(path).with_context(|| format!("cannot read {}", path.display()))?,
        )),
        None => Box::new(io::stdin().lock()),
    };
    // A serial line carries noise too, so lines are bytes.
    let mut line = Vec::new();
    while log.read_until(b'\n', &mut line)? > 0 {
        out.write_all(&translate(&line, &tables)?)?;
        out.flush()?;
        line.clear();
    }
    Ok(())
}

/// What a terminal program put before and after a backtrace, such as the time, goes on each of its lines.
pub(crate) fn translate(line: &[u8], tables: &[Vec<u8>]) -> Result<Vec<u8>> {
    let Some(start) = line
        .windows(COMPACT.len())
        .position(|part| part == COMPACT.as_bytes())
    else {
        return Ok(line.into());
    };
    let text = String::from_utf8_lossy(&line[start + COMPACT.len()..]);
    let hex = |digits: &str| u32::from_str_radix(digits, 16).ok();
    let Some((id, rest)) = text
        .split_once(':')
        .and_then(|(id, rest)| Some((hex(id)?, rest)))
    else {
        return Ok(line.into());
    };
    // It may be of an update, which no ELF file has.
    let update = history::source_map(id);
    let Some(source_map) = tables
        .iter()
        .chain(&update)
        .map(|table| SourceMap(table))
        .find(|source_map| source_map.id() == id)
    else {
        let known: Vec<_> = tables
            .iter()
            .map(|table| format!("{:x}", SourceMap(table).id()))
            .collect();
        bail!(
            "the log is from another build: its id is {id:x}, and the firmware's is {}\n\
             help: name the ELF file that was flashed, or build again from the same sources and settings",
            known.join(" or ")
        );
    };
    let (numbers, after) = rest.split_at(
        rest.find(|c: char| !c.is_ascii_hexdigit() && c != ' ')
            .unwrap_or(rest.len()),
    );
    let mut entries: Vec<_> = numbers
        .split_whitespace()
        .map_while(hex)
        .map(Entry)
        .collect();
    let is_whole = after.starts_with('.') && entries.len() == numbers.split_whitespace().count();
    if !is_whole {
        // Its last number may have lost digits.
        entries.pop();
    }
    let mut frames = Vec::new();
    write_backtrace(source_map, &entries, &mut |bytes: &[u8]| {
        frames.extend(bytes)
    });
    if !is_whole {
        frames.extend(b"(the rest of this backtrace is missing from the log)\n");
    }
    let end = after
        .strip_prefix('.')
        .filter(|end| end.ends_with('\n'))
        .unwrap_or("\n");
    let lines = frames.split_inclusive(|&byte| byte == b'\n');
    Ok(lines
        .flat_map(|frame| [&line[..start], frame.trim_ascii_end(), end.as_bytes()].concat())
        .collect())
}
