//! A whole program interpreted and as native code, and what the latter costs in flash and build time.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result};
use ocaml_riot::native::Native;

use super::baseline::{Baseline, is_float};
use super::measure::{self, Firmware, MEMORY};
use super::record::Figure;
use super::table::{grouped, ratio};
use super::{Bench, geometric_mean};

/// One build of a program.
pub struct Build {
    pub cycles: u64,
    /// Those of them in the collector, and in software floating point.
    pub collector: u64,
    pub float: u64,
    pub flash_bytes: u64,
    /// Its functions' instructions in the image, and their machine code if they are native.
    code_bytes: u64,
    seconds: f64,
}

impl Build {
    /// `native` is a value of `OCAML_NATIVE`.
    fn measure(bench: &Bench, program: &Baseline, native: Option<&str>) -> Result<Self> {
        // The profile for `hot` is of another input than those that are counted.
        let input = tempfile::NamedTempFile::new()?;
        fs::write(&input, format!("{}\n", program.n / 2))?;
        let choice = Native {
            native: native.map(String::from),
            native_input: Some(input.path().into()),
            ..Default::default()
        };
        let start = Instant::now();
        let mut compiled =
            measure::compile(&[&program.name], bench.ocaml).context(program.name.clone())?;
        choice.apply(&mut compiled, &super::path(&program.name))?;
        let firmware = Firmware::new(bench, &compiled, MEMORY)?;
        let seconds = start.elapsed().as_secs_f64();
        let pair = program.count(native.map_or("the VM", |_| "native code"), &firmware)?;

        let symbols = firmware.elf.symbols.iter();
        let machine: u64 = symbols
            .filter(|symbol| symbol.name.contains("::native::"))
            .map(|symbol| symbol.addresses.end - symbol.addresses.start)
            .sum();
        let functions = compiled.map().functions;
        let image: u32 = functions.iter().map(|function| function.bytes).sum();
        Ok(Self {
            cycles: pair.cycles(),
            collector: pair.cost(|run| run.collector.cycles),
            float: pair.cost(|run| run.float),
            flash_bytes: firmware.elf.flash_bytes,
            code_bytes: machine + u64::from(image),
            seconds,
        })
    }
}

/// Those builds of a program that the command line asks for.
pub struct Builds {
    pub interpreted: Build,
    pub all: Option<Build>,
    hot: Option<Build>,
}

impl Builds {
    pub fn measure(bench: &Bench, program: &Baseline) -> Result<Self> {
        let build = |native| Build::measure(bench, program, native);
        let is_firmware = !program.name.contains('/') || program.name.starts_with("wide/");
        Ok(Self {
            interpreted: build(None)?,
            all: bench.native.then(|| build(Some("all"))).transpose()?,
            hot: (bench.hot && is_firmware)
                .then(|| build(Some("hot")))
                .transpose()?,
        })
    }

    /// Native code may be neither slower than the interpreter nor over seven times the size.
    pub fn figures(&self, name: &str) -> Vec<Figure> {
        let vm = &self.interpreted;
        let mut figures = vec![
            Figure::cycles(name, vm.cycles),
            Figure::bytes(&format!("{name}, flash"), vm.flash_bytes),
        ];
        for (kind, build) in [("all native", &self.all), ("hot", &self.hot)] {
            let Some(build) = build else { continue };
            let name = format!("{name}, {kind}");
            figures.extend([
                Figure::cycles(&name, build.cycles).at_most(vm.cycles),
                Figure::bytes(&name, build.code_bytes).at_most(7 * vm.code_bytes),
            ]);
        }
        figures
    }
}

/// The speed-up and growth of `all`, and the parts of each that `hot` makes.
fn ratios([vm, hot, all]: [&Build; 3]) -> [f64; 4] {
    let hot_share = |figure: fn(&Build) -> u64| {
        let change = |build| figure(build) as f64 - figure(vm) as f64;
        change(hot) / change(all)
    };
    [
        ratio(vm.cycles, all.cycles),
        ratio(all.code_bytes, vm.code_bytes),
        hot_share(|build| build.cycles),
        hot_share(|build| build.code_bytes),
    ]
}

/// Shows the programs that were built in all three ways. The mean leaves out those with floats.
pub fn show(bench: &Bench, folder: &str, programs: &[(&str, &Builds)]) {
    let row = |name: &str, [speed_up, code, gain, growth]: [f64; 4]| {
        let mut row = vec![name.to_owned()];
        row.extend([speed_up, code].map(|ratio| format!("{ratio:.2}")));
        row.extend([gain, growth].map(|share| format!("{:.0}%", 100.0 * share)));
        row
    };
    let (mut rows, mut counted) = (Vec::new(), Vec::new());
    for &(name, builds) in programs {
        let (Some(all), Some(hot)) = (&builds.all, &builds.hot) else {
            continue;
        };
        let builds = [&builds.interpreted, hot, all];
        let mut cells = row(name, ratios(builds));
        cells.extend(builds.map(|build| grouped(build.flash_bytes)));
        cells.push(format!("{:.1}", all.seconds));
        rows.push(cells);
        counted.extend((!is_float(name)).then(|| ratios(builds)));
    }
    if counted.len() > 1 {
        let means = std::array::from_fn(|column| {
            geometric_mean(counted.iter().map(|ratios| ratios[column]))
        });
        rows.push(row("Geometric mean", means));
    }
    let columns = "Program|Speed-up|Times the code|Hot gain|Hot growth|Flash, VM|Flash, hot|Flash, all|Build seconds";
    bench.show(&format!("Native code for {folder}"), columns, &rows);
}
