//! Whole programs as native code: speed beside `ocamlopt`, and what it costs in flash and build time.

use std::fs;
use std::time::Instant;

use anyhow::Result;
use ocaml_riot::native;
use ocaml_riot_compiler::Compiled;

use super::measure::{self, Firmware, MEMORY, Pair, Subject};
use super::programs::{self, Baseline, is_float};
use super::record::Figure;
use super::table::{grouped, ratio};
use super::{Bench, geometric_mean};

/// One build of a program.
pub struct Build {
    pub instructions: u64,
    flash_bytes: u64,
    /// Its functions' instructions in the image, and their machine code if they are native.
    code_bytes: u64,
    seconds: f64,
}

impl Build {
    pub fn of(compiled: &Compiled, firmware: &Firmware, pair: &Pair) -> Self {
        let machine = firmware
            .elf
            .symbols
            .iter()
            .filter(|symbol| symbol.name.contains("::native::"));
        let machine: u64 = machine
            .map(|symbol| symbol.addresses.end - symbol.addresses.start)
            .sum();
        let image: u32 = compiled
            .map()
            .functions
            .iter()
            .map(|function| function.bytes)
            .sum();
        Self {
            instructions: pair.instructions(),
            flash_bytes: firmware.elf.flash_bytes,
            code_bytes: machine + u64::from(image),
            seconds: 0.0,
        }
    }
}

pub struct Native {
    interpreted: Build,
    pub all: Build,
    hot: Build,
}

/// `checked` counts a build, and fails unless it prints what it should.
pub fn measure(
    bench: &Bench,
    program: &Baseline,
    interpreted: Build,
    checked: impl Fn(&dyn Subject) -> Result<Pair>,
) -> Result<Native> {
    // The profile is of another input than those that are counted.
    let input = tempfile::NamedTempFile::new()?;
    fs::write(&input, format!("{}\n", program.n / 2))?;
    let build = |choice: &str| -> Result<Build> {
        let start = Instant::now();
        let mut compiled = measure::compile(&[&program.name], bench.ocaml)?;
        let native = native::Native {
            native: Some(choice.into()),
            native_input: Some(input.path().into()),
            ..Default::default()
        };
        native.apply(&mut compiled, &super::path(&program.name))?;
        let firmware = Firmware::new(bench, &compiled, MEMORY)?;
        let seconds = start.elapsed().as_secs_f64();
        Ok(Build {
            seconds,
            ..Build::of(&compiled, &firmware, &checked(&firmware)?)
        })
    };
    Ok(Native {
        interpreted,
        all: build("all")?,
        hot: build("hot")?,
    })
}

impl Native {
    /// No program may take more than 1.6 times the instructions of `ocamlopt`, unless it is of floats.
    pub fn figures(&self, name: &str, ocamlopt: u64) -> [Figure; 4] {
        let limit = if is_float(name) {
            u64::MAX
        } else {
            ocamlopt * 16 / 10
        };
        let (all, hot) = (format!("{name}, all native"), format!("{name}, hot"));
        [
            Figure::instructions(&all, self.all.instructions)
                .at_most(limit.min(self.interpreted.instructions)),
            Figure::bytes(&all, self.all.code_bytes).at_most(7 * self.interpreted.code_bytes),
            Figure::instructions(&hot, self.hot.instructions),
            Figure::bytes(&hot, self.hot.code_bytes),
        ]
    }

    /// The part of the change in `figure` from interpreted to native that `hot` makes.
    fn hot_share(&self, figure: fn(&Build) -> u64) -> f64 {
        let change = |build| figure(build) as f64 - figure(&self.interpreted) as f64;
        change(&self.hot) / change(&self.all)
    }

    fn ratios(&self, ocamlopt: u64) -> [f64; 5] {
        [
            ratio(self.all.instructions, ocamlopt),
            ratio(self.interpreted.instructions, self.all.instructions),
            ratio(self.all.code_bytes, self.interpreted.code_bytes),
            self.hot_share(|build| build.instructions),
            self.hot_share(|build| build.code_bytes),
        ]
    }
}

/// Takes each program's name, `ocamlopt`'s count and ours. The mean leaves out those with floats.
pub fn show(bench: &Bench, group: &str, programs: &[(&str, u64, &Native)]) {
    let row = |name: &str, [a, b, c, gain, growth]: [f64; 5], others: [String; 4]| {
        let shares = [gain, growth].map(|share| format!("{:.0}%", 100.0 * share));
        [
            &[name.into()][..],
            &[a, b, c].map(|ratio| format!("{ratio:.2}")),
            &shares,
            &others,
        ]
        .concat()
    };
    let (mut rows, mut counted) = (Vec::new(), Vec::new());
    for &(name, ocamlopt, native) in programs {
        let [vm, hot, all] =
            [&native.interpreted, &native.hot, &native.all].map(|build| grouped(build.flash_bytes));
        rows.push(row(
            name,
            native.ratios(ocamlopt),
            [vm, hot, all, format!("{:.1}", native.all.seconds)],
        ));
        counted.extend((!is_float(name)).then(|| native.ratios(ocamlopt)));
    }
    if counted.len() > 1 {
        let means = std::array::from_fn(|column| {
            geometric_mean(counted.iter().map(|ratios| ratios[column]))
        });
        rows.push(row("Geometric mean", means, Default::default()));
    }
    let columns = "Program|Times ocamlopt|Speed-up|Times the code|Hot gain|Hot growth|Flash, VM|Flash, hot|Flash, all|Build seconds";
    bench.show(
        &format!("Native code for {}", programs::folder(group)),
        columns,
        &rows,
    );
}
