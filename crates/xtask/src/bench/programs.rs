//! Whole programs beside `ocamlrun` and `ocamlopt`.

use anyhow::Result;
use rayon::prelude::*;

use super::baseline::{self, Baseline, is_float};
use super::measure::Peer;
use super::native::{self, Builds};
use super::record::Figure;
use super::table::{grouped, percent, ratio};
use super::{Bench, geometric_mean};

pub const SETS: [&str; 5] = ["main", "wide", "symbolic", "held_out", "held_out_symbolic"];

struct Measured {
    name: String,
    ours: Builds,
    ocamlrun: u64,
    ocamlopt: u64,
}

fn measure(bench: &Bench, program: &Baseline) -> Result<Measured> {
    let name = program.name.as_str();
    let (ocamlrun, ocamlopt) = match bench.quick {
        true => (
            program.figure("ocamlrun_cycles")?,
            program.figure("ocamlopt_cycles")?,
        ),
        false => (
            program
                .count("ocamlrun", &Peer::ocamlrun(&[name])?)?
                .cycles(),
            program
                .count("ocamlopt", &Peer::ocamlopt(&[name])?)?
                .cycles(),
        ),
    };
    Ok(Measured {
        name: name.into(),
        ours: Builds::measure(bench, program)?,
        ocamlrun,
        ocamlopt,
    })
}

impl Measured {
    /// How many times faster than `ocamlrun` it is, and its native cycles over `ocamlopt`'s.
    fn ratios(&self) -> [Option<f64>; 2] {
        let native = self.ours.all.as_ref();
        [
            Some(ratio(self.ocamlrun, self.ours.interpreted.cycles)),
            native.map(|all| ratio(all.cycles, self.ocamlopt)),
        ]
    }

    fn row(&self) -> Vec<String> {
        let Builds {
            interpreted, all, ..
        } = &self.ours;
        let share = match is_float(&self.name) {
            true => interpreted.float,
            false => interpreted.collector,
        };
        let mut row = vec![self.name.clone()];
        row.extend(self.ratios().map(decimal));
        row.extend([
            grouped(interpreted.cycles),
            all.as_ref().map_or("-".into(), |all| grouped(all.cycles)),
            grouped(self.ocamlrun),
            grouped(self.ocamlopt),
            grouped(interpreted.flash_bytes),
            percent(share, interpreted.cycles),
        ]);
        row
    }
}

fn decimal(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), |ratio| format!("{ratio:.2}"))
}

pub fn run(bench: &Bench, set: &str) -> Result<Vec<Figure>> {
    let mut programs = baseline::read(set)?;
    programs.retain(|program| bench.wants(set, &program.name));
    let all: Vec<_> = programs
        .par_iter()
        .map(|program| measure(bench, program))
        .collect::<Result<_>>()?;
    let (floats, others): (Vec<_>, Vec<_>) = all.iter().partition(|m| is_float(&m.name));

    let columns =
        "Program|Times faster|Native over ocamlopt|Cycles|Native|ocamlrun|ocamlopt|Flash bytes";
    let mut rows: Vec<_> = others.iter().map(|m| m.row()).collect();
    if others.len() > 1 {
        let mean = |column: usize| {
            let ratios: Option<Vec<_>> = others.iter().map(|m| m.ratios()[column]).collect();
            decimal(ratios.map(geometric_mean))
        };
        rows.push(vec!["Geometric mean".into(), mean(0), mean(1)]);
    }
    let folder = format!("bench/{}", baseline::prefix(set));
    let heading = format!("Programs in {folder}");
    bench.show(&heading, &format!("{columns}|Collector"), &rows);
    bench.show(
        "Programs of doubles, for which the peers have an FPU",
        &format!("{columns}|Soft float"),
        &floats.iter().map(|m| m.row()).collect::<Vec<_>>(),
    );
    let builds: Vec<_> = all.iter().map(|m| (m.name.as_str(), &m.ours)).collect();
    native::show(bench, &folder, &builds);
    Ok(all.iter().flat_map(|m| m.ours.figures(&m.name)).collect())
}
