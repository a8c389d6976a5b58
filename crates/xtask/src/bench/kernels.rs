//! The kernels of `bench/kernels/` beside their twins in C.

use anyhow::Result;
use rayon::prelude::*;

use super::baseline::{self, Baseline, is_float};
use super::measure::Twin;
use super::native::Builds;
use super::record::Figure;
use super::table::{grouped, ratio};
use super::{Bench, geometric_mean};

pub const SET: &str = "kernels";

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let mut kernels = baseline::read(SET)?;
    kernels.retain(|kernel| bench.wants(SET, &kernel.name));
    let measure = |kernel: &Baseline| {
        let c = match bench.quick {
            true => kernel.figure("c_cycles")?,
            false => kernel.count("C", &Twin::new(&kernel.name)?)?.cycles(),
        };
        Ok((Builds::measure(bench, kernel)?, c))
    };
    let measured: Vec<_> = kernels.par_iter().map(measure).collect::<Result<_>>()?;

    let (mut rows, mut integers, mut figures) = (Vec::new(), Vec::new(), Vec::new());
    for (Baseline { name, .. }, (ours, c)) in kernels.iter().zip(measured) {
        let over_c = ours.all.as_ref().map(|all| ratio(all.cycles, c));
        integers.extend(over_c.filter(|_| !is_float(name)));
        rows.push(vec![
            name.clone(),
            over_c.map_or("-".into(), |ratio| format!("{ratio:.2}")),
            grouped(ours.interpreted.cycles),
            (ours.all.as_ref()).map_or("-".into(), |all| grouped(all.cycles)),
            grouped(c),
        ]);
        figures.extend(ours.figures(name));
    }
    if integers.len() > 1 {
        let mean = format!("{:.2}", geometric_mean(integers));
        rows.push(vec!["Geometric mean, without floats".into(), mean]);
    }
    let columns = "Kernel|Native over C|Cycles|Native|C";
    bench.show("Kernels beside C", columns, &rows);
    Ok(figures)
}
