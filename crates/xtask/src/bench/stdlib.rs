//! Single operations of the Stdlib beside `ocamlrun`, on a small and a large input.

use std::fs;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::Bench;
use super::measure::{self, Firmware, MEMORY, Peer, Subject};
use super::table::{self, grouped, ratio};

/// Each size, and how often the operation is repeated on it.
const SIZES: [(u64, u64); 2] = [(8, 256), (512, 8)];

fn rows(bench: &Bench, module: &str) -> Result<Vec<Vec<String>>> {
    let sources = ["stdlib/timing", &format!("stdlib/{module}_cases")];
    let firmware = Firmware::new(bench, &measure::compile(&sources, bench.ocaml)?, MEMORY)?;
    let peer = Peer::ocamlrun(&sources)?;
    let row = |case: &str| {
        let mut row = vec![format!("{module}: {case}")];
        for (size, n) in SIZES {
            let parameters = format!("{case}\n{size}\n");
            let theirs = peer.pair(&parameters, n)?;
            let ours = firmware
                .pair(&parameters, n)
                .and_then(|pair| pair.checked(theirs.outputs()));
            let ours = ours
                .with_context(|| format!("{} failed at size {size}", row[0]))?
                .instructions();
            row.extend([
                grouped(ours / n),
                format!("{:.2}", ratio(theirs.instructions(), ours)),
            ]);
        }
        Ok(row)
    };
    peer.run("")?.output.lines().map(row).collect()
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
    let rows: Vec<_> = modules
        .par_iter()
        .map(|module| rows(bench, module))
        .collect::<Result<_>>()?;
    let columns = SIZES
        .map(|(size, _)| format!("|Size {size}|Times fewer"))
        .concat();
    table::print(
        "Instructions per operation, against ocamlrun",
        &format!("Operation{columns}"),
        &rows.concat(),
    );
    Ok(modules.len())
}
