//! OCaml's own testsuite, read from Debian's source packages.
//!
//! A program counts if it makes sense without an operating system and gives its recorded output
//! on the stock 32-bit runtime. Ours must then give the same, or be a listed exception.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use libtest_mimic::Completion;
use testkit::files;
use testkit::toolchains::{self, Version};

use super::{Length, Suite, WITH_RUNTIME};
use crate::outcome::Outcome;
use crate::program::{Debug, Program};
use crate::simulator::Simulator;

const MEMORY: u32 = 256 << 20;
const REFERENCE_SECONDS: u32 = 5;
const EXCLUDED_FOLDERS: [&str; 4] = ["backtrace", "statmemprof", "parallel", "tsan"];
/// Signs that a program needs processes, devices, signals, threads or the stock runtime's profiler.
const EXCLUDED_WORDS: [&str; 12] = [
    "/dev/null",
    "Filename.null",
    "open Domain",
    "Sys.command",
    "Sys.signal",
    "Sys.set_signal",
    "Sys.catch_break",
    "Unix.",
    "Thread.",
    "Dynlink",
    "Memprof",
    "Domain.spawn",
];

/// What a program's `TEST` header asks for.
#[derive(Default)]
struct Header {
    flags: Vec<String>,
    modules: Vec<String>,
    testing: bool,
    status: i32,
    reference: Option<String>,
}

/// The words of a header, in either of ocamltest's syntaxes. A quoted string is one word.
fn words(header: &str) -> Vec<String> {
    let mut words = Vec::new();
    for (index, part) in header.split('"').enumerate() {
        if index % 2 == 1 {
            words.push(part.replace('\\', ""));
        } else {
            let separator = |c: char| c.is_whitespace() || "*;{}+=".contains(c);
            words.extend(
                part.split(separator)
                    .filter(|word| !word.is_empty())
                    .map(str::to_owned),
            );
        }
    }
    words
}

/// The text of the comment that `text` is inside of, less the comments nested in it.
fn comment_body(text: &str) -> Option<String> {
    let (mut rest, mut body) = (text, String::new());
    loop {
        let (before, after) = rest.split_once("*)")?;
        let Some((outer, _)) = before.split_once("(*") else {
            return Some(body + before);
        };
        body += outer;
        rest = after;
    }
}

impl Header {
    /// `None` unless the header runs the program as bytecode, with nothing that we cannot give.
    fn parse(source: &str) -> Option<Self> {
        let (_, rest) = source.rsplit_once("(* TEST")?;
        let mut words = words(&comment_body(rest)?).into_iter();
        let (mut header, mut bytecode, mut native) = (Self::default(), false, false);
        let list = |text: String| {
            text.split_whitespace()
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        while let Some(word) = words.next() {
            match word.as_str() {
                "bytecode" => bytecode = true,
                "native" => native = true,
                "no-tsan" | "flat-float-array" | "not-windows" | "not-target-windows"
                | "not-msvc" | "no-flambda" | "arch32" => {}
                "include" if words.next()? == "testing" => header.testing = true,
                "flags" | "ocamlc_flags" => header.flags.extend(list(words.next()?)),
                "modules" => header.modules = list(words.next()?),
                "exit_status" => header.status = words.next()?.parse().ok()?,
                "reference" => {
                    header.reference = Some(words.next()?.rsplit('/').next()?.to_owned())
                }
                "unset" | "ocamlopt_flags" | "ocamlrunparam" | "compare_programs" => {
                    drop(words.next())
                }
                _ => return None,
            }
        }
        let only_ocaml = header
            .modules
            .iter()
            .all(|name| name.ends_with(".ml") || name.ends_with(".mli"));
        (only_ocaml && (bytecode || !native)).then_some(header)
    }
}

struct Test {
    /// Its path below `testsuite/tests`, without the extension.
    name: String,
    program: Program,
    reference: Vec<u8>,
    status: i32,
}

fn sources_below(folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    for path in files(folder)? {
        if path.is_dir() && !EXCLUDED_FOLDERS.iter().any(|name| path.ends_with(name)) {
            sources_below(&path, found)?;
        } else if path.extension() == Some("ml".as_ref()) {
            found.push(path);
        }
    }
    Ok(())
}

fn selection(version: Version) -> Result<Vec<Test>> {
    let testsuite = toolchains::source(version)?.join("testsuite");
    let (root, mut paths, mut tests) = (testsuite.join("tests"), Vec::new(), Vec::new());
    sources_below(&root, &mut paths)?;
    for path in paths {
        let source = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
        let Some(header) = Header::parse(&source) else {
            continue;
        };
        // That one reads its own executable.
        if EXCLUDED_WORDS.iter().any(|word| source.contains(word)) || path.ends_with("close_in.ml")
        {
            continue;
        }
        let mut units: Vec<PathBuf> = header
            .testing
            .then(|| testsuite.join("lib/testing.ml"))
            .into_iter()
            .collect();
        units.extend(header.modules.iter().map(|name| path.with_file_name(name)));
        units.push(path.clone());
        let mut sources = Vec::new();
        for file in units
            .iter()
            .flat_map(|unit| [unit.with_extension("mli"), unit.clone()])
            .filter(|file| file.exists())
        {
            let name = file
                .file_name()
                .context("no file name")?
                .to_string_lossy()
                .into_owned();
            if !sources.iter().any(|(known, _)| *known == name) {
                sources.push((name, fs::read(&file)?));
            }
        }
        let reference = header
            .reference
            .map_or(path.with_extension("reference"), |name| {
                path.with_file_name(name)
            });
        tests.push(Test {
            name: path
                .strip_prefix(&root)?
                .with_extension("")
                .display()
                .to_string(),
            program: Program {
                sources,
                flags: header.flags,
                debug: Debug::Compiled,
                ..Program::single(version, "", "")
            },
            reference: fs::read(reference).unwrap_or_default(),
            status: header.status,
        });
    }
    Ok(tests)
}

impl Test {
    /// The program and its outcome, if the stock runtime passes the test.
    fn on_stock_runtime(&self) -> Option<(Program, Outcome)> {
        // The recording interleaves the two output streams.
        let sorted = |mut bytes: Vec<u8>| {
            bytes.sort_unstable();
            bytes
        };
        [false, true].into_iter().find_map(|narrow_compiler| {
            let program = Program {
                narrow_compiler,
                ..self.program.clone()
            };
            let outcome = program.reference(REFERENCE_SECONDS).ok()?;
            let output = [&outcome.stdout[..], &outcome.stderr].concat();
            (outcome.status == self.status && sorted(output) == sorted(self.reference.clone()))
                .then_some((program, outcome))
        })
    }

    fn run(&self, simulator: &Simulator) -> Result<Completion> {
        let Some((program, expected)) = self.on_stock_runtime() else {
            return Ok(Completion::ignored_with(
                "fails on the stock 32-bit runtime",
            ));
        };
        let verdict = simulator.check(&program, &expected);
        let listed = exception(program.version, &self.name).or_else(|| {
            let name = format!("without-{}/{}", simulator.without?, self.name);
            exception(program.version, &name)
        });
        match (listed, verdict) {
            (None, verdict) => verdict.map(|()| Completion::Completed),
            (Some(_), Ok(())) if simulator.without.is_some() => Ok(Completion::Completed),
            (Some(_), Ok(())) => bail!("passes, so it must leave tests/testsuite-exceptions.tsv"),
            (Some(exception), Err(error)) => {
                ensure!(
                    error.to_string().contains(exception.symptom),
                    "fails, but not as listed: {error}"
                );
                Ok(Completion::ignored_with(exception.reason))
            }
        }
    }
}

struct Exception {
    symptom: &'static str,
    reason: &'static str,
}

fn exception(version: Version, name: &str) -> Option<Exception> {
    include_str!("../../../../tests/testsuite-exceptions.tsv")
        .lines()
        .find_map(|line| {
            let [test, versions, symptom, reason] = line.split('\t').collect::<Vec<_>>()[..] else {
                return None;
            };
            let listed = test == name
                && versions
                    .split(' ')
                    .any(|listed| listed == version.to_string());
            listed.then_some(Exception { symptom, reason })
        })
}

/// The exceptions are at most 2% of a selection that has not shrunk.
fn share(version: Version) -> Result<()> {
    let least = match version {
        Version::V4_13 => 211,
        Version::V5_3 => 288,
        _ => 302,
    };
    let mut tests = selection(version)?;
    let selected = tests.len();
    tests.retain(|test| test.on_stock_runtime().is_some());
    let counted = tests.len();
    let excepted = tests
        .iter()
        .filter(|test| exception(version, &test.name).is_some())
        .count();
    println!(
        "testsuite {version}: {selected} selected, {counted} pass on the stock runtime, {excepted} of those are exceptions"
    );
    ensure!(
        counted >= least,
        "only {counted} programs pass on the stock runtime, not {least}"
    );
    ensure!(
        excepted * 50 <= counted,
        "{excepted} exceptions are more than 2% of {counted}"
    );
    Ok(())
}

pub fn add(suite: &mut Suite) -> Result<()> {
    for version in WITH_RUNTIME {
        for test in selection(version)? {
            let name = format!("testsuite/{version}/{}", test.name);
            // That one runs until the arena has been full twenty times.
            let memory = if name.ends_with("/weaklifetime") {
                8 << 20
            } else {
                MEMORY
            };
            suite.add_for_passes(&name, Simulator::with_memory(memory), move |simulator| {
                test.run(simulator)
            });
        }
        suite.add(
            format!("testsuite/{version}/share"),
            Length::Quick,
            move || share(version),
        );
    }
    Ok(())
}
