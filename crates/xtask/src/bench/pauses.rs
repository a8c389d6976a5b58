//! The collector's longest pause, on the shapes of data in `bench/pauses/`, with half of the arena live.

use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use testkit::count::Follow;
use testkit::qemu;
use testkit::toolchains::{Toolchain, Version};

use super::Bench;
use super::measure::{self, DEFAULT_BACKTRACES, Firmware};
use super::record::Figure;
use super::table::grouped;

/// A millisecond at 64 MHz.
const LIMIT: u64 = 64_000;
const STEPS: u32 = 6000;
/// The arena in KB, and whether all code is native.
const BUILDS: [(u32, bool); 6] = [
    (32, false),
    (128, false),
    (240, false),
    (32, true),
    (128, true),
    (240, true),
];

const DATA: &[&str] = &[
    "map", "hashtbl", "queue", "packets", "pointers", "strings", "closures", "matrix", "log",
    "ring", "tree", "stack", "samples", "options",
];
const PROGRAMS: [(&str, Version, &[&str]); 2] = [
    ("pauses/data", Version::V4_13, DATA),
    ("pauses/fibers", Version::V5_3, &["fibers"]),
];

/// In cycles.
struct Shape {
    name: &'static str,
    /// For each of [`BUILDS`].
    longest: Vec<u64>,
    total: u64,
}

fn measure(
    bench: &Bench,
    program: &str,
    version: Version,
    names: &[&'static str],
) -> Result<Vec<Shape>> {
    let executable = measure::bytecode(&["pauses/steps", program], version)?;
    let stock = tempfile::NamedTempFile::new()?;
    fs::write(&stock, &executable)?;
    let build = |&(kilobytes, is_native): &(u32, bool)| {
        let mut compiled = measure::translate(&executable, DEFAULT_BACKTRACES)?;
        compiled.translate(|_, _| is_native, Default::default())?;
        Ok((Firmware::new(bench, &compiled, kilobytes << 10)?, kilobytes))
    };
    let firmwares: Vec<_> = BUILDS.par_iter().map(build).collect::<Result<_>>()?;
    let shape = |&name: &&'static str| {
        let (mut longest, mut total) = (Vec::new(), 0);
        for (firmware, kilobytes) in &firmwares {
            let input = format!("{name}\n{}\n{STEPS}\n", kilobytes << 9);
            let mut ocamlrun = Command::new(Toolchain::host(version)?.tool("ocamlrun"));
            let expected = qemu::run(
                ocamlrun.arg(stock.path()),
                input.as_bytes(),
                Duration::from_secs(60),
            )?;
            let counts = firmware.count(&input, Follow::default())?;
            ensure!(
                counts.output.status.success() && counts.output.stdout == expected.stdout,
                "{name} in {kilobytes} KB does not end as under ocamlrun"
            );
            longest.push(counts.longest_silence);
            total += counts.cycles.values().sum::<u64>();
        }
        Ok(Shape {
            name,
            longest,
            total,
        })
    };
    names.par_iter().map(shape).collect()
}

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let mut shapes = Vec::new();
    for (program, version, names) in PROGRAMS {
        let wanted = names
            .iter()
            .copied()
            .filter(|name| bench.wants("pauses", name));
        let wanted: Vec<_> = wanted.collect();
        if !wanted.is_empty() {
            let measured = measure(bench, program, version, &wanted);
            shapes.extend(measured.with_context(|| format!("{program} failed"))?);
        }
    }
    let row = |shape: &Shape| {
        let figures = shape.longest.iter().copied().map(grouped);
        [shape.name.to_owned()].into_iter().chain(figures).collect()
    };
    bench.show(
        "The longest pause in cycles, with half of the arena live",
        "Shape|32 KB|128 KB|240 KB|Native, 32 KB|128 KB|240 KB",
        &shapes.iter().map(row).collect::<Vec<_>>(),
    );
    let figures = |shape: &Shape| {
        let longest = shape.longest.iter().copied().max().unwrap_or(0);
        [
            Figure::cycles(&format!("pauses/{}, in all", shape.name), shape.total),
            Figure::cycles(&format!("pauses/{}, longest", shape.name), longest)
                .anywhere_up_to(LIMIT),
        ]
    };
    Ok(shapes.iter().flat_map(figures).collect())
}
