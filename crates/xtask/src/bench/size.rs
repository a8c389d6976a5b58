//! Flash, RAM and start-up, with the oldest and the most used recent compiler.

use anyhow::{Context, Result, ensure};
use ocaml_riot_compiler::Backtraces;
use rayon::prelude::*;
use testkit::toolchains::Version;

use super::measure::{self, DEFAULT_BACKTRACES, Firmware, Subject};
use super::record::Figure;
use super::table::{grouped, ratio};
use super::{Bench, baseline, geometric_mean};

const VERSIONS: [Version; 2] = [Version::V4_13, Version::V5_3];

struct Sample {
    sources: &'static [&'static str],
    /// An arena in which it must run.
    memory: u32,
    /// What it prints when it reads 42.
    output: &'static str,
}

const SAMPLES: [Sample; 5] = [
    Sample {
        sources: &["size/hello"],
        memory: 2048,
        output: "hello",
    },
    Sample {
        sources: &["size/printf_int"],
        memory: 1024,
        output: "read 42",
    },
    Sample {
        sources: &["size/early_effect", "size/printf_int"],
        memory: 1024,
        output: "start\nread 42",
    },
    Sample {
        sources: &["size/printf_float"],
        memory: 2048,
        output: "read 42 5.25",
    },
    Sample {
        sources: &["size/early_effect", "size/printf_float"],
        memory: 2048,
        output: "start\nread 42 5.25",
    },
];

impl Sample {
    fn name(&self) -> String {
        self.sources.join(" + ").replace("size/", "")
    }

    fn measure(&self, bench: &Bench, version: Version) -> Result<(Vec<String>, [Figure; 4])> {
        let executable = measure::bytecode(self.sources, version)?;
        let build = |backtraces| {
            let compiled = measure::translate(&executable, backtraces)?;
            Firmware::new(bench, &compiled, self.memory)
        };
        let firmware = build(Backtraces::None)?;
        let by_default = build(DEFAULT_BACKTRACES)?.elf.flash_bytes;
        let run = firmware.run("42\n")?;
        ensure!(run.output == self.output, "it printed {:?}", run.output);
        let flash = firmware.elf.flash_bytes;
        let other_ram = firmware.elf.ram_bytes - u64::from(self.memory);
        let numbers = [by_default, flash, self.memory.into(), other_ram, run.cycles].map(grouped);
        let name = format!("size/{} on {version}", self.name());
        let figures = [
            Figure::bytes(&format!("{name}, flash"), by_default),
            Figure::bytes(&format!("{name}, flash without backtraces"), flash),
            Figure::bytes(&format!("{name}, other RAM"), other_ram),
            Figure::cycles(&name, run.cycles),
        ];
        Ok((
            [&[self.name(), version.to_string()], &numbers[..]].concat(),
            figures,
        ))
    }
}

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let wanted = SAMPLES
        .iter()
        .filter(|sample| bench.wants("size", &sample.name()));
    let jobs: Vec<_> = wanted
        .flat_map(|sample| VERSIONS.map(|version| (sample, version)))
        .collect();
    let measure = |&(sample, version): &(&Sample, Version)| {
        sample
            .measure(bench, version)
            .with_context(|| format!("{} failed on {version}", sample.name()))
    };
    let (rows, figures): (Vec<_>, Vec<_>) = jobs.par_iter().map(measure).collect::<Result<_>>()?;
    let columns = "Program|OCaml|Flash bytes|Without backtraces|Arena|Other RAM|Cycles";
    bench.show("Whole firmware, from reset to exit", columns, &rows);

    let mut figures: Vec<_> = figures.into_iter().flatten().collect();
    if bench.wants("size", "images") {
        figures.extend(images(bench)?);
    }
    Ok(figures)
}

/// The benchmarks' images, as a share of their cleaned stock bytecode.
fn images(bench: &Bench) -> Result<Vec<Figure>> {
    let programs = baseline::read("main")?;
    let sizes = |program: &baseline::Baseline| {
        let size = |version| {
            anyhow::Ok(
                measure::translate(
                    &measure::bytecode(&[&program.name], version)?,
                    Backtraces::None,
                )?
                .trimmed_image()
                .bytes
                .len() as u64,
            )
        };
        let stock = program.figure("code_bytes")?;
        Ok([stock, size(VERSIONS[0])?, size(VERSIONS[1])?])
    };
    let sizes: Vec<[u64; 3]> = programs.par_iter().map(sizes).collect::<Result<_>>()?;
    let means = [0, 1, 2]
        .map(|column| geometric_mean(sizes.iter().map(|row| row[column] as f64)).round() as u64);

    let row = |name: &str, [stock, old, new]: [u64; 3]| {
        let cell = |bytes| format!("{} ({:.1}%)", grouped(bytes), 100.0 * ratio(bytes, stock));
        vec![name.into(), grouped(stock), cell(old), cell(new)]
    };
    let names = programs
        .iter()
        .map(|program| program.name.as_str())
        .chain(["Geometric mean"]);
    let rows: Vec<_> = names
        .zip(sizes.into_iter().chain([means]))
        .map(|(name, sizes)| row(name, sizes))
        .collect();
    let [old, new] = VERSIONS;
    bench.show(
        "Images, code and data, in bytes",
        &format!("Program|Stock code|{old}|{new}"),
        &rows,
    );
    let figure = |(version, &mean)| Figure::bytes(&format!("size/images on {version}, mean"), mean);
    Ok(VERSIONS.iter().zip(&means[1..]).map(figure).collect())
}
