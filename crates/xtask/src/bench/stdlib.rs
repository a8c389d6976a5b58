//! Single operations of the Stdlib beside `ocamlrun`, on a small and a large input.

use std::fs;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::measure::{self, Firmware, MEMORY, Peer, Subject};
use super::table::{self, grouped, ratio};
use super::{Bench, geometric_mean};

/// Each size, and how often the operation is repeated on it.
const SIZES: [(u64, u64); 2] = [(8, 256), (512, 8)];

/// An operation, with its cycles and its speed-up at each size.
struct Timed {
    case: String,
    results: Vec<(u64, f64)>,
}

fn time(bench: &Bench, module: &str) -> Result<Vec<Timed>> {
    let sources = ["stdlib/timing", &format!("stdlib/{module}_cases")];
    let firmware = Firmware::new(bench, &measure::compile(&sources, bench.ocaml)?, MEMORY)?;
    let peer = Peer::ocamlrun(&sources)?;
    let timed = |case: &str| {
        let result = |&(size, n): &(u64, u64)| {
            let parameters = format!("{case}\n{size}\n");
            let theirs = peer.pair(&parameters, n)?;
            let ours = firmware
                .pair(&parameters, n)
                .and_then(|pair| pair.checked(theirs.outputs()));
            let ours = ours
                .with_context(|| format!("{module}:{case} failed at size {size}"))?
                .cycles();
            Ok((ours / n, ratio(theirs.cycles(), ours)))
        };
        Ok(Timed {
            case: case.into(),
            results: SIZES.iter().map(result).collect::<Result<_>>()?,
        })
    };
    peer.run("")?.output.lines().map(timed).collect()
}

/// A module's mean speed-up at each size, and its worst.
fn summary(module: &str, cases: &[Timed]) -> Vec<String> {
    let mut row = vec![module.to_owned()];
    for size in 0..SIZES.len() {
        let speed_ups = cases
            .iter()
            .map(|timed| (timed.results[size].1, &timed.case));
        row.push(format!(
            "{:.2}",
            geometric_mean(speed_ups.clone().map(|(times, _)| times))
        ));
        row.extend(
            speed_ups
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(times, case)| format!("{case} {times:.2}")),
        );
    }
    row
}

/// Returns how many modules were timed.
pub fn run(bench: &Bench) -> Result<usize> {
    let mut modules = Vec::new();
    for entry in fs::read_dir(super::path("stdlib"))? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        modules.extend(name.strip_suffix("_cases.ml").map(String::from));
    }
    modules.retain(|module| bench.wants("stdlib", module));
    modules.sort();
    let timed: Vec<_> = modules
        .par_iter()
        .map(|module| time(bench, module))
        .collect::<Result<_>>()?;

    let (mut rows, mut summaries) = (Vec::new(), Vec::new());
    for (module, cases) in modules.iter().zip(&timed) {
        for Timed { case, results } in cases {
            let cells = results
                .iter()
                .flat_map(|&(each, times)| [grouped(each), format!("{times:.2}")]);
            rows.push(
                [format!("{module}:{case}")]
                    .into_iter()
                    .chain(cells)
                    .collect(),
            );
        }
        summaries.push(summary(module, cases));
    }
    let columns = |first: &str, second: &str| {
        first.to_owned()
            + &SIZES
                .map(|(size, _)| format!("|Size {size}|{second}"))
                .concat()
    };
    // Too long for the manual.
    print!(
        "{}",
        table::format(
            "Cycles per operation",
            &columns("Operation", "Times faster"),
            &rows
        )
    );
    bench.show(
        "The Stdlib: times faster than ocamlrun",
        &columns("Module", "Worst"),
        &summaries,
    );
    Ok(modules.len())
}
