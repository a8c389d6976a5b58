//! `cargo xtask profile`: where the cycles of a program go.
//!
//! Every figure is a whole run's, start-up included. A VM instruction is charged
//! from the load of its opcode to the load of the next, so with its primitive and its collections.
//! An OCaml function is charged with its own VM instructions, wherever they were inlined.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ocaml_riot::program::Program;
use ocaml_riot::{memory, tool};
use ocaml_riot_compiler::Backtraces;
use ocaml_riot_compiler::map::Map;
use rayon::prelude::*;
use testkit::count::{Counts, Follow};

use super::measure::{self, Firmware};
use super::table::{grouped, percent, ratio};
use super::{Bench, Target, baseline, kernels, programs};

#[derive(clap::Args)]
pub struct Arguments {
    /// A program's files or folder; benchmarks as for `bench`, whose profiles are added up; or one
    /// Stdlib case as in `list:sort`
    #[arg(required = true)]
    names: Vec<String>,
    /// The standard input of a program that is given by its files
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The arena that holds heap and stack
    #[arg(long, value_name = "BYTES", value_parser = memory::parse, default_value = "64K")]
    memory: u32,
    /// What follows an uncaught exception: none, positions or names
    #[arg(long, value_name = "KIND", default_value_t = measure::DEFAULT_BACKTRACES)]
    backtrace: Backtraces,
    /// How many rows each table has
    #[arg(long, default_value_t = 25)]
    top: usize,
    #[command(flatten)]
    target: Target,
}

/// How often each thing was executed, and the cycles that it took in all.
#[derive(Default)]
struct Tally(BTreeMap<String, (u64, u64)>);

impl Tally {
    fn add(&mut self, name: &str, times: u64, cost: u64) {
        let entry = self.0.entry(name.into()).or_default();
        *entry = (entry.0 + times, entry.1 + cost);
    }
}

const TABLES: [&str; 4] = ["Machine symbol", "OCaml function", "Opcode", "Opcode pair"];

struct Job {
    paths: Vec<PathBuf>,
    input: String,
}

fn jobs(bench: &Bench, arguments: &Arguments) -> Result<Vec<Job>> {
    let paths: Vec<_> = bench.names.iter().map(PathBuf::from).collect();
    if paths[0].exists() {
        let input = arguments.input.as_ref().map(fs::read_to_string);
        let input = input.transpose().context("cannot read the input")?;
        return Ok(vec![Job {
            paths,
            input: input.unwrap_or_default(),
        }]);
    }
    if let Some((module, case)) = bench.names[0].split_once(':') {
        return Ok(vec![Job {
            paths: measure::sources(&["stdlib/timing", &format!("stdlib/{module}_cases")]),
            input: format!("{case}\n512\n100\n"),
        }]);
    }
    let mut jobs = Vec::new();
    for set in programs::SETS.into_iter().chain([kernels::SET]) {
        let wanted = baseline::read(set)?
            .into_iter()
            .filter(|program| bench.wants(set, &program.name));
        jobs.extend(wanted.map(|program| Job {
            paths: measure::sources(&[&program.name]),
            input: format!("{}\n", program.n),
        }));
    }
    ensure!(!jobs.is_empty(), "no file or benchmark has such a name");
    Ok(jobs)
}

/// Runs `job`, writes its firmware and annotated listings to `folder`, and fills [`TABLES`].
fn profile(bench: &Bench, arguments: &Arguments, job: &Job, folder: &Path) -> Result<[Tally; 4]> {
    let program = Program {
        paths: job.paths.clone(),
        ..Program::default()
    };
    let executable = program.executable(&measure::compiler(bench.ocaml)?)?;
    let mut compiled = measure::translate(&executable.bytes, arguments.backtrace)?;
    compiled.translate(|_, _| bench.native, Default::default())?;
    let (firmware, map) = (
        Firmware::new(bench, &compiled, arguments.memory)?,
        compiled.map(),
    );
    let image = firmware
        .elf
        .named("OCAML_IMAGE")
        .context("the firmware has no image")?
        .addresses
        .start;
    let lines = map.functions.iter().flat_map(|function| &function.code);
    let code: HashMap<_, _> = lines
        .map(|line| (image + u64::from(line.offset), line))
        .collect();
    // Native code reads its descriptors without running them.
    let bytecode: Vec<u64> = code.keys().copied().filter(|_| !bench.native).collect();
    let counts = firmware.count(
        &job.input,
        Follow {
            function: None,
            bytecode: &bytecode,
        },
    )?;
    ensure!(
        counts.output.status.success(),
        "{program} failed: {}",
        String::from_utf8_lossy(&counts.output.stderr)
    );

    let [mut symbols, mut functions, mut opcodes, mut pairs] = <[Tally; 4]>::default();
    for (&address, &times) in &counts.executions {
        let Some(symbol) = firmware.elf.at(address) else {
            continue;
        };
        symbols.add(
            &symbol.name,
            if address == symbol.addresses.start {
                times
            } else {
                0
            },
            counts.cycles[&address],
        );
    }
    for step in &counts.steps {
        let (from, to) = (code[&step.from], code[&step.to]);
        functions.add(&from.origins[0], step.times, step.cost);
        opcodes.add(&format!("{:?}", from.opcode), step.times, step.cost);
        // Only neighbours can be fused.
        if step.to == step.from + u64::from(from.bytes) {
            pairs.add(
                &format!("{:?}, {:?}", from.opcode, to.opcode),
                step.times,
                step.cost,
            );
        }
    }

    let last = fs::canonicalize(&job.paths[job.paths.len() - 1])?;
    let stem = folder.join(last.file_name().unwrap_or_default());
    fs::copy(firmware.path(), stem.with_extension("elf"))?;
    fs::write(stem.with_extension("vm"), vm_listing(&map, image, &counts)?)?;
    if bench.linker.cpu().gcc_options().is_some() {
        fs::write(
            stem.with_extension("asm"),
            machine_listing(&firmware.path(), &counts)?,
        )?;
    }
    Ok([symbols, functions, opcodes, pairs])
}

/// The functions that ran, the costliest first, with each instruction's executions and mean cost.
fn vm_listing(map: &Map, image: u64, counts: &Counts) -> Result<String> {
    let mut at: HashMap<u64, (u64, u64)> = HashMap::new();
    for step in &counts.steps {
        let entry = at.entry(step.from - image).or_default();
        *entry = (entry.0 + step.times, entry.1 + step.cost);
    }
    let mut listings = Vec::new();
    for function in &map.functions {
        let (mut text, mut total) = (String::new(), 0);
        for line in &function.code {
            let counted = at.get(&line.offset.into()).map(|&(times, cost)| {
                total += cost;
                format!("{times:>9} x {:>6.1}", ratio(cost, times))
            });
            writeln!(
                text,
                "{:18} {:6}  {}",
                counted.unwrap_or_default(),
                line.offset,
                line.text
            )?;
        }
        if total > 0 {
            listings.push((
                total,
                format!(
                    "{} {}\n{text}\n",
                    percent(total, counts.cycles.values().sum()),
                    function.name
                ),
            ));
        }
    }
    listings.sort();
    Ok(listings.into_iter().rev().map(|(_, text)| text).collect())
}

/// The machine instructions that ran, each after its executions and cycles.
fn machine_listing(elf: &Path, counts: &Counts) -> Result<String> {
    let mut objdump = Command::new("arm-none-eabi-objdump");
    let mut text = String::new();
    for line in tool::run(objdump.args(["-dC", "--no-show-raw-insn"]).arg(elf))?.lines() {
        let address = line
            .split_once(":\t")
            .and_then(|(hex, _)| u64::from_str_radix(hex.trim(), 16).ok());
        match address.map(|address| {
            counts
                .executions
                .get(&address)
                .zip(counts.cycles.get(&address))
        }) {
            None => writeln!(text, "{line}")?,
            Some(Some((times, cycles))) => writeln!(text, "{times:>9} {cycles:>9} {line}")?,
            Some(None) => {}
        }
    }
    Ok(text)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let bench = Bench::new(&arguments.target, &arguments.names, true)?;
    let folder = testkit::root().join("target/profile");
    fs::create_dir_all(&folder)?;
    let profiles: Vec<_> = jobs(&bench, arguments)?
        .par_iter()
        .map(|job| profile(&bench, arguments, job, &folder))
        .collect::<Result<_>>()?;
    let total: u64 = profiles
        .iter()
        .flat_map(|[symbols, ..]| symbols.0.values())
        .map(|(_, cost)| cost)
        .sum();

    for (index, title) in TABLES.into_iter().enumerate() {
        let mut sum = Tally::default();
        for (name, &(times, cost)) in profiles.iter().flat_map(|tallies| &tallies[index].0) {
            sum.add(name, times, cost);
        }
        let mut entries: Vec<_> = sum.0.into_iter().collect();
        // Fusing a pair saves a dispatch each time, whatever its first half costs.
        entries.sort_by_key(|&(_, (times, cost))| if title == TABLES[3] { times } else { cost });
        let row = |(name, (times, cost)): (String, (u64, u64))| {
            vec![
                name,
                percent(cost, total),
                grouped(times),
                format!("{:.1}", ratio(cost, times.max(1))),
            ]
        };
        let rows: Vec<_> = entries
            .into_iter()
            .rev()
            .take(arguments.top)
            .map(row)
            .collect();
        bench.show(
            &format!("{title}s"),
            &format!("{title}|Share|Times|Each"),
            &rows,
        );
    }
    println!(
        "{} cycles. Annotated listings are in {}.",
        grouped(total),
        folder.display()
    );
    Ok(())
}
