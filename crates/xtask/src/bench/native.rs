//! Whole programs as native code: speed beside `ocamlopt`, and what it costs in flash and build time.

use std::time::Instant;

use anyhow::Result;
use ocaml_riot_compiler::Compiled;

use super::measure::{self, Firmware, MEMORY, Pair, Subject};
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
}

/// `checked` counts a build, and fails unless it prints what it should.
pub fn measure(
    bench: &Bench,
    name: &str,
    interpreted: Build,
    checked: impl Fn(&dyn Subject) -> Result<Pair>,
) -> Result<Native> {
    let start = Instant::now();
    let mut compiled = measure::compile(&[name], bench.ocaml)?;
    compiled.translate(|_| true, Default::default())?;
    let firmware = Firmware::new(bench, &compiled, MEMORY)?;
    let seconds = start.elapsed().as_secs_f64();
    let all = Build {
        seconds,
        ..Build::of(&compiled, &firmware, &checked(&firmware)?)
    };
    Ok(Native { interpreted, all })
}

/// Takes each program's name, `ocamlopt`'s count and ours. The mean leaves out those with floats.
pub fn show(bench: &Bench, group: &str, programs: &[(&str, u64, &Native)]) {
    let ratios = |&(_, ocamlopt, Native { interpreted, all }): &(&str, u64, &Native)| {
        [
            ratio(all.instructions, ocamlopt),
            ratio(interpreted.instructions, all.instructions),
            ratio(all.code_bytes, interpreted.code_bytes),
        ]
    };
    let row = |program @ &(name, _, Native { all, .. }): &(&str, u64, &Native)| {
        let mut cells = vec![name.to_owned()];
        cells.extend(ratios(program).map(|ratio| format!("{ratio:.2}")));
        cells.extend([grouped(all.flash_bytes), format!("{:.1}", all.seconds)]);
        cells
    };
    let mut rows: Vec<Vec<_>> = programs.iter().map(row).collect();
    let others: Vec<_> = programs
        .iter()
        .filter(|(name, ..)| !name.starts_with("float_"))
        .map(ratios)
        .collect();
    if others.len() > 1 {
        let means = (0..3).map(|column| {
            format!(
                "{:.2}",
                geometric_mean(others.iter().map(|ratios| ratios[column]))
            )
        });
        rows.push(
            ["Geometric mean, without floats".into()]
                .into_iter()
                .chain(means)
                .chain(vec![String::new(); 2])
                .collect(),
        );
    }
    let columns =
        "Program|Times ocamlopt|Times fewer than the VM|Times the code|Flash bytes|Build seconds";
    bench.show(
        &format!("Native code for {}", super::programs::folder(group)),
        columns,
        &rows,
    );
}
