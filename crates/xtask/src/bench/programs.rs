//! Whole programs beside `ocamlrun` and `ocamlopt`: those of `bench/` and of `bench/wide/`.

use std::fs;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::measure::{self, Firmware, MEMORY, Pair, Peer, Subject};
use super::native::{self, Build, Native};
use super::record::Figure;
use super::table::{grouped, percent, ratio};
use super::{Bench, geometric_mean};

/// A row of a `baseline.tsv`.
pub struct Baseline {
    /// The source's path in `bench/`, less `.ml`.
    pub name: String,
    pub n: u64,
    outputs: [String; 2],
    ocamlrun: u64,
    ocamlopt: u64,
    /// The size of its stock bytecode after `ocamlclean`, where that is known.
    pub code_bytes: Option<u64>,
}

/// Whether a program is mostly floating point, which the peers do in hardware. Means leave it out.
pub fn is_float(name: &str) -> bool {
    name.starts_with("float_")
}

pub fn folder(group: &str) -> &'static str {
    if group == "main" {
        "bench"
    } else {
        "bench/wide"
    }
}

/// The programs of `group`, which is `main` or `wide`.
pub fn baselines(group: &str) -> Result<Vec<Baseline>> {
    let folder = if group == "main" {
        String::new()
    } else {
        format!("{group}/")
    };
    let row = |line: &str| {
        let cells: Vec<&str> = line.split('\t').collect();
        let number = |index: usize| cells.get(index)?.parse().ok();
        Some(Baseline {
            name: format!("{folder}{}", cells[0]),
            n: number(1)?,
            ocamlrun: number(4)?,
            ocamlopt: number(5)?,
            outputs: [cells[2].into(), cells[3].into()],
            code_bytes: number(6),
        })
    };
    let text = fs::read_to_string(super::path(&format!("{folder}baseline.tsv")))?;
    let lines = text.lines().skip(1);
    lines
        .map(|line| row(line).with_context(|| format!("baseline.tsv has `{line}`")))
        .collect()
}

struct Measured {
    name: String,
    ours: Pair,
    ocamlrun: u64,
    ocamlopt: u64,
    flash_bytes: u64,
    native: Option<Native>,
}

fn measure(bench: &Bench, program: &Baseline) -> Result<Measured> {
    let name = program.name.as_str();
    let checked = |who: &str, subject: &dyn Subject| {
        let expected = program.outputs.each_ref().map(String::as_str);
        let pair = subject
            .pair("", program.n)
            .and_then(|pair| pair.checked(expected));
        pair.with_context(|| format!("{name} failed on {who}"))
    };
    let compiled = measure::compile(&[name], bench.ocaml).context(program.name.clone())?;
    let firmware = Firmware::new(bench, &compiled, MEMORY)?;
    let (ocamlrun, ocamlopt) = match bench.quick {
        true => (program.ocamlrun, program.ocamlopt),
        false => (
            checked("ocamlrun", &Peer::ocamlrun(&[name])?)?.instructions(),
            checked("ocamlopt", &Peer::ocamlopt(&[name])?)?.instructions(),
        ),
    };
    let ours = checked("the VM", &firmware)?;
    let native = || {
        let interpreted = Build::of(&compiled, &firmware, &ours);
        native::measure(bench, program, interpreted, |subject| {
            checked("native code", subject)
        })
    };
    Ok(Measured {
        name: name.into(),
        native: bench.native.then(native).transpose()?,
        ours,
        ocamlrun,
        ocamlopt,
        flash_bytes: firmware.elf.flash_bytes,
    })
}

impl Measured {
    fn speed_up(&self) -> f64 {
        ratio(self.ocamlrun, self.ours.instructions())
    }

    fn row(&self, share: impl Fn(&measure::Run) -> u64) -> Vec<String> {
        let ours = self.ours.instructions();
        vec![
            self.name.clone(),
            grouped(ours),
            self.native
                .as_ref()
                .map_or("-".into(), |native| grouped(native.all.instructions)),
            grouped(self.ocamlrun),
            grouped(self.ocamlopt),
            grouped(self.flash_bytes),
            percent(self.ours.cost(share), ours),
            format!("{:.2}", self.speed_up()),
        ]
    }
}

pub fn run(bench: &Bench, group: &str) -> Result<Vec<Figure>> {
    let mut programs = baselines(group)?;
    programs.retain(|program| bench.wants(group, &program.name));
    let all: Vec<_> = programs
        .par_iter()
        .map(|program| measure(bench, program))
        .collect::<Result<_>>()?;
    let (floats, others): (Vec<_>, Vec<_>) = all.iter().partition(|m| is_float(&m.name));

    let columns = "Program|Instructions|Native|ocamlrun|ocamlopt|Flash bytes";
    let mut rows: Vec<_> = others
        .iter()
        .map(|m| m.row(|run| run.collector.total))
        .collect();
    if others.len() > 1 {
        let mean = |figure: fn(&Measured) -> u64| {
            grouped(geometric_mean(others.iter().map(|m| figure(m) as f64)).round() as u64)
        };
        rows.push(vec![
            "Geometric mean".into(),
            mean(|m| m.ours.instructions()),
            match bench.native {
                true => mean(|m| {
                    m.native
                        .as_ref()
                        .map_or(0, |native| native.all.instructions)
                }),
                false => "-".into(),
            },
            mean(|m| m.ocamlrun),
            mean(|m| m.ocamlopt),
            mean(|m| m.flash_bytes),
            String::new(),
            format!("{:.2}", geometric_mean(others.iter().map(|m| m.speed_up()))),
        ]);
    }
    let heading = format!("Programs in {}", folder(group));
    bench.show(&heading, &format!("{columns}|Collector|Times fewer"), &rows);

    let float_row = |m: &&Measured| {
        let outside = m.ours.cost(|run| run.instructions - run.float);
        [
            m.row(|run| run.float),
            vec![format!("{:.2}", ratio(m.ocamlrun, outside))],
        ]
        .concat()
    };
    let rows: Vec<_> = floats.iter().map(float_row).collect();
    let columns = format!("{columns}|Soft float|Times fewer|Outside soft float");
    bench.show(
        "Float programs (the peers have a double-precision FPU)",
        &columns,
        &rows,
    );

    let natives: Vec<_> = all
        .iter()
        .filter_map(|m| Some((m.name.as_str(), m.ocamlopt, m.native.as_ref()?)))
        .collect();
    native::show(bench, group, &natives);

    let interpreted = all
        .iter()
        .map(|m| Figure::instructions(&m.name, m.ours.instructions()));
    let native = natives
        .iter()
        .flat_map(|&(name, ocamlopt, native)| native.figures(name, ocamlopt));
    Ok(interpreted.chain(native).collect())
}
