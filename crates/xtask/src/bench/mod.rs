//! `cargo xtask bench`: speed in estimated cycles and size in bytes, both deterministic.
//!
//! `docs/performance.md` gives the method. Each section prints a table, and yields the figures that
//! `bench/recorded.tsv` guards.

mod baseline;
mod kernels;
mod measure;
mod native;
mod pauses;
pub mod profile;
mod programs;
mod record;
mod runtime;
mod scale;
mod size;
mod stdlib;
mod table;

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use testkit::firmware::{Cpu, Linker};
use testkit::toolchains::Version;

const GROUPS: [&str; 11] = [
    "main",
    "wide",
    "symbolic",
    "held_out",
    "held_out_symbolic",
    "kernels",
    "size",
    "runtime",
    "pauses",
    "stdlib",
    "scale",
];
/// These take long, and run only if they are asked for.
const ON_REQUEST: [&str; 2] = ["stdlib", "scale"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Parts of programs' names, or groups: main, scale, and each folder in bench [default: all but
    /// stdlib and scale]
    names: Vec<String>,
    /// Take the peers' counts from baseline.tsv instead of measuring them
    #[arg(long)]
    quick: bool,
    /// Fail if a size has grown by 2%, or a count by 3%, over its recorded value
    #[arg(long, conflicts_with_all = ["record", "cpu", "ocaml"])]
    check: bool,
    /// Make the results the recorded values
    #[arg(long, conflicts_with_all = ["cpu", "ocaml"])]
    record: bool,
    /// Measure everything, record it, and write the tables into docs/performance.md
    #[arg(long, conflicts_with_all = ["names", "quick", "check", "cpu", "ocaml"])]
    document: bool,
    #[command(flatten)]
    target: Target,
}

#[derive(clap::Args)]
struct Target {
    /// The CPU that we run on. The peers always run on Thumb-2
    #[arg(long, default_value = "cortex-m4")]
    cpu: Cpu,
    /// The compiler of the timed programs. The peers always use 4.13
    #[arg(long, default_value = "4.13", value_parser = version)]
    ocaml: Version,
    /// Measure the programs as native code too, or profile them as that
    #[arg(long)]
    native: bool,
    /// Measure the firmware-like programs with `hot` too
    #[arg(long, requires = "native")]
    hot: bool,
}

fn version(text: &str) -> Result<Version, String> {
    let known = Version::ALL
        .into_iter()
        .find(|version| version.to_string() == text);
    known.ok_or_else(|| {
        Version::ALL.map(|version| version.to_string()).join(", ") + " are available"
    })
}

/// What the sections share.
struct Bench {
    linker: Linker,
    ocaml: Version,
    names: Vec<String>,
    quick: bool,
    native: bool,
    hot: bool,
    /// The tables so far.
    shown: Mutex<String>,
}

impl Bench {
    fn new(target: &Target, names: &[String], quick: bool) -> Result<Self> {
        Ok(Self {
            linker: Linker::new(target.cpu)?,
            ocaml: target.ocaml,
            names: names.into(),
            quick,
            native: target.native,
            hot: target.hot,
            shown: Mutex::default(),
        })
    }

    fn show(&self, heading: &str, columns: &str, rows: &[Vec<String>]) {
        let table = table::format(heading, columns, rows);
        print!("{table}");
        self.shown
            .lock()
            .expect("no holder panics")
            .push_str(&table);
    }

    /// Whether the command line asks for `program` of `group`.
    fn wants(&self, group: &str, program: &str) -> bool {
        let matches = |name: &String| match GROUPS.contains(&name.as_str()) {
            true => name == group,
            false => format!("{group}/{program}").contains(name),
        };
        self.names.iter().any(matches) || (self.names.is_empty() && !ON_REQUEST.contains(&group))
    }
}

/// The file `name` in `bench/`.
fn path(name: &str) -> PathBuf {
    testkit::root().join("bench").join(name)
}

fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = values.into_iter().map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let everything = GROUPS.map(String::from);
    let names = if arguments.document {
        &everything[..]
    } else {
        &arguments.names
    };
    let bench = Bench::new(&arguments.target, names, arguments.quick)?;
    let mut figures = Vec::new();
    for set in programs::SETS {
        figures.extend(programs::run(&bench, set)?);
    }
    figures.extend(kernels::run(&bench)?);
    figures.extend(size::run(&bench)?);
    figures.extend(runtime::run(&bench)?);
    figures.extend(pauses::run(&bench)?);
    let modules = stdlib::run(&bench)?;
    let shapes = scale::run(&bench)?;
    ensure!(
        !figures.is_empty() || modules + shapes > 0,
        "no benchmark has such a name"
    );
    if arguments.document {
        record::document(&bench.shown.into_inner()?)?;
    }
    if arguments.record || arguments.document {
        record::write(&figures)?;
    } else if arguments.check {
        record::check(&figures)?;
    }
    Ok(())
}
