//! The project's own programs, each with its recorded outcome: cases, library users and benchmarks.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use libtest_mimic::Completion;
use ocaml_riot::memory;
use testkit::files;
use testkit::firmware::Cpu;
use testkit::toolchains::{self, Version};

use super::{Length, Suite, firmware, miri, native, sweep};
use crate::outcome::Outcome;
use crate::program::{Debug, Program};
use crate::simulator::{SECONDS, Simulator};

const DEFAULT_MEMORY: u32 = 4 << 20;
/// The arena in which speed is measured.
const BENCHMARK_MEMORY: u32 = 64 << 10;

/// The folder of the programs whose libraries have C of their own.
const C_LIBRARIES: &str = "c-libraries";

pub struct Case {
    /// Its folder, version and file, as in `cases/5.3/closures_made_in_loops`.
    pub name: String,
    pub program: Program,
    pub expected: Outcome,
    pub memory: u32,
    /// Whether it is also run with a collection at every allocation.
    pub stress: bool,
    /// Whether it is also run in arenas that are too small.
    pub sweep: bool,
    /// Whether its outcome is this VM's own, which the stock runtime does not share.
    pub ours: bool,
    /// Whether it is so short that Miri runs it to its end.
    pub brief: bool,
    /// Whether its outcome depends on the optimiser, so that no pass may be off.
    pub optimised: bool,
}

impl Case {
    /// Reads `path`, with the settings in its lines `(* test: WORDS *)`. See docs/testing.md.
    fn read(folder: &str, version: Version, path: &Path, expected: Outcome) -> Result<Self> {
        let stem = path.file_stem().context("no file name")?.display();
        let name = format!("{folder}/{version}/{stem}");
        let mut case = Self {
            name,
            program: Program::read(version, path)?,
            expected,
            memory: DEFAULT_MEMORY,
            stress: true,
            sweep: true,
            ours: false,
            brief: false,
            optimised: false,
        };
        let source = fs::read_to_string(path)?;
        let settings = source
            .lines()
            .filter_map(|line| line.strip_prefix("(* test:")?.strip_suffix("*)"));
        for mut word in settings.flat_map(str::split_whitespace) {
            if let Some((only, rest)) = word.split_once(':') {
                if only != version.to_string() {
                    continue;
                }
                word = rest;
            }
            match word.split_once('=') {
                Some(("memory", size)) => {
                    case.memory = memory::parse(size).map_err(|cause| anyhow!(cause))?
                }
                Some(("library", name)) if folder == C_LIBRARIES => {
                    case.program.link_with_stubs(name)?
                }
                Some(("library", name)) => case
                    .program
                    .libraries
                    .push(toolchains::libraries()?.join(name)),
                None if word == "heavy" => (case.stress, case.sweep) = (false, false),
                None if word == "no-stress" => case.stress = false,
                None if word == "no-sweep" => case.sweep = false,
                None if word == "brief" => case.brief = true,
                None if word == "optimised" => case.optimised = true,
                None if word == "ours" => case.ours = true,
                _ => bail!("{}: unknown setting `{word}`", path.display()),
            }
        }
        Ok(case)
    }
}

/// The versions that can be set up here. Only conda-forge has 4.14, and CI must not skip it.
fn versions() -> Vec<Version> {
    let conda = std::env::var_os("CI").is_some()
        || Command::new("micromamba").arg("--version").output().is_ok();
    if !conda {
        eprintln!("micromamba was not found, so OCaml 4.14 is not tested");
    }
    Version::ALL
        .into_iter()
        .filter(|version| conda || version.debian_release().is_some())
        .collect()
}

fn recorded(folder: &str, versions: &[Version]) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for path in files(&testkit::root().join("tests").join(folder))? {
        let Some(stem) = path
            .file_name()
            .and_then(|name| name.to_str()?.strip_suffix(".ml"))
        else {
            continue;
        };
        let text = fs::read_to_string(path.with_extension("expected"))
            .with_context(|| format!("{stem} has no .expected"))?;
        let stderr = fs::read_to_string(path.with_extension("stderr")).unwrap_or_default();
        let is_for = |version: Version| match stem.split('_').next() {
            Some("ocaml4") => version < Version::V5_3,
            Some("ocaml5") => version >= Version::V5_3,
            Some("ocaml54") => version >= Version::V5_4,
            _ => true,
        };
        for &version in versions.iter().filter(|&&version| is_for(version)) {
            cases.push(Case::read(
                folder,
                version,
                &path,
                Outcome::recorded(&text, &stderr)?,
            )?);
        }
    }
    Ok(cases)
}

fn benchmarks(folder: &str, versions: &[Version]) -> Result<Vec<Case>> {
    let (folder, mut cases) = (testkit::root().join(folder), Vec::new());
    for line in fs::read_to_string(folder.join("baseline.tsv"))?
        .lines()
        .skip(1)
    {
        let [name, count, output, ..] = line.split('\t').collect::<Vec<_>>()[..] else {
            bail!("baseline.tsv: {line}")
        };
        for &version in versions {
            let expected = Outcome::recorded(&format!("{output}\nexit 0"), "")?;
            let mut case = Case::read(
                "bench",
                version,
                &folder.join(name).with_extension("ml"),
                expected,
            )?;
            case.program.stdin = format!("{count}\n").into();
            case.memory = BENCHMARK_MEMORY;
            cases.push(case);
        }
    }
    Ok(cases)
}

pub fn all() -> Result<Vec<Case>> {
    let versions = versions();
    let groups = [
        recorded("cases", &versions)?,
        benchmarks("bench", &versions)?,
        benchmarks("bench/wide", &[Version::V4_13])?,
        benchmarks("bench/symbolic", &[Version::V4_13])?,
        recorded("libraries", &[Version::V4_13])?,
        recorded(C_LIBRARIES, &[Version::V4_13, Version::V5_3])?,
    ];
    Ok(groups.into_iter().flatten().collect())
}

/// The trimmed builds among the quick tests. Each takes a run of the Rust compiler.
const QUICK_TRIMMED: [(&str, Cpu); 4] = [
    ("cases/4.13/uncaught_exception_with_payload", Cpu::CortexM4),
    ("cases/5.3/ocaml5_deep_handler_scheduler", Cpu::CortexM4),
    ("cases/5.4/float_printing_edges", Cpu::CortexM0),
    ("cases/5.3/object_dispatch_and_copies", Cpu::Riscv32),
];

pub fn add(suite: &mut Suite) -> Result<()> {
    for case in all()?.into_iter().map(Arc::new) {
        let (version, simulator) = (case.program.version, Simulator::with_memory(case.memory));
        let mut add =
            |prefix: &str, quick: bool, test: &'static (dyn Fn(&Case) -> Result<()> + Sync)| {
                let (case, length) = (case.clone(), Length::quick_if(quick));
                suite.add(format!("{prefix}/{}", case.name), length, move || {
                    test(&case)
                });
            };
        // The costlier ways to run a program are quick tests in one version only.
        let chosen = version
            == if case.name.contains("/ocaml5") {
                Version::V5_4
            } else {
                Version::V4_13
            };
        if version.debian_release().is_some() && !case.ours {
            add("stock", true, &|case| {
                case.program.reference(SECONDS)?.check(&case.expected)
            });
        }
        add("no-debug", version == Version::V5_4, &|case| {
            Simulator::with_memory(case.memory).check(
                &Program {
                    debug: Debug::None,
                    ..case.program.clone()
                },
                &case.expected,
            )
        });
        add("firmware", chosen, &|case| {
            firmware::on_every_cpu(&case.program, case.memory, |outcome| {
                outcome.check(&case.expected)
            })
        });
        if case.stress {
            add("stress", chosen, &|case| {
                Simulator {
                    stress: true,
                    ..Simulator::with_memory(case.memory)
                }
                .check(&case.program, &case.expected)
            });
        }
        if case.sweep {
            add(
                "sweep",
                chosen && case.name.starts_with("cases/"),
                &sweep::check,
            );
        }
        if chosen && case.name.starts_with("cases/") {
            add("miri", false, &|case| miri::check(case, false));
            if case.stress {
                add("miri/stress", false, &|case| miri::check(case, true));
            }
        }
        for cpu in Cpu::ALL {
            let quick = QUICK_TRIMMED.contains(&(&case.name, cpu));
            if quick || chosen && cpu == Cpu::CortexM4 {
                let (case, length) = (case.clone(), Length::quick_if(quick));
                suite.add(format!("trimmed/{cpu}/{}", case.name), length, move || {
                    firmware::trimmed(&case.program, case.memory, cpu)?.check(&case.expected)
                });
            }
        }
        if chosen {
            let own = case.clone();
            native::add(suite, &case.name, &Cpu::ALL, case.stress, move |way| {
                way.run(&own.program, own.memory)?.check(&own.expected)
            });
        }
        if case.optimised {
            suite.add(case.name.clone(), Length::Quick, move || {
                simulator.check(&case.program, &case.expected)
            });
            continue;
        }
        suite.add_for_passes(&case.name.clone(), simulator, move |simulator| {
            simulator
                .check(&case.program, &case.expected)
                .map(|()| Completion::Completed)
        });
    }
    Ok(())
}
