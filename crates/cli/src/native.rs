//! Which functions become native code: all, those that a list names, or the hot ones.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ocaml_riot_compiler::Compiled;
use ocaml_riot_compiler::map::Map;
use ocaml_riot_compiler::native::{Sample, Settings};
use ocaml_riot_sim::{Folder, Loopback, Options};
use ocaml_riot_vm::host;

use crate::interrupt::Transient;
use crate::profile::watch::{Spot, Watcher};
use crate::{lookup, memory, script};

/// A profile ends after so many instructions, for a program that never waits or ends.
const MOST_STEPS: u64 = 50_000_000;
const PROFILE_MEMORY: u32 = 16 << 20;
const PROFILE_TIME: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Native {
    /// Compiles to native code: `all`, `hot`, or modules and functions such as `Crc,Main.filter`
    #[arg(long, value_name = "CHOICE", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    pub native: Option<String>,
    /// About how much flash `hot` may add [default: what most of the gain takes]
    #[arg(long, value_name = "BYTES", value_parser = memory::bytes)]
    pub native_budget: Option<u64>,
    /// The standard input of the simulated run that `hot` is chosen from
    #[arg(long, value_name = "FILE")]
    pub native_input: Option<PathBuf>,
    /// The board's script for that run [default: the application's board.sim, if it has one]
    #[arg(long, value_name = "FILE")]
    pub native_script: Option<PathBuf>,
    /// A folder with the files that it starts with, of which it gets a copy [default: none]
    #[arg(long, value_name = "FOLDER")]
    pub native_files: Option<PathBuf>,
    /// The most virtual time that it takes [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub native_time: Option<Duration>,
}

impl Native {
    /// Gives `compiled`, which is the file or folder `program`, the native code that is asked for.
    pub fn apply(&self, compiled: &mut Compiled, program: &Path) -> Result<()> {
        let list = self.native.as_deref().unwrap_or_default();
        let words: Vec<_> = list
            .split(|c: char| c == ',' || c.is_whitespace())
            .filter(|word| !word.is_empty())
            .collect();
        if words.is_empty() {
            return Ok(());
        }
        let (map, mut functions, mut blocks) = (compiled.map(), BTreeSet::new(), BTreeSet::new());
        for word in words {
            match word {
                "all" => functions.extend(0..map.functions.len()),
                "hot" => {
                    blocks = self
                        .hot(compiled, program)
                        .context("cannot choose the hot code")?
                }
                name => functions.extend(named(&map, name)?),
            }
        }
        let is_chosen =
            |function, block| functions.contains(&function) || blocks.contains(&(function, block));
        Ok(compiled.translate(is_chosen, Settings::default())?)
    }

    /// Runs the program on the simulated board, and chooses from what it does there. The run
    /// touches none of the host's files or sockets.
    fn hot(&self, compiled: &Compiled, program: &Path) -> Result<BTreeSet<(usize, usize)>> {
        let read = |path: &PathBuf| {
            fs::read(path).with_context(|| format!("cannot read {}", path.display()))
        };
        let script = self
            .native_script
            .clone()
            .or(Some(program.join("board.sim")).filter(|own| own.is_file()));
        let files = Transient::folder()?;
        if let Some(first) = &self.native_files {
            dircpy::copy_dir(first, files.path())
                .with_context(|| format!("cannot copy {}", first.display()))?;
        }
        let mut errors = Vec::new();
        let options = Options {
            script: script::read(script.as_deref())?,
            limit: Some(self.native_time.unwrap_or(PROFILE_TIME)),
            quiet: true,
            files: Some(Folder::new(files.path())?),
            loopback: Loopback {
                unplugged: true,
                ..Loopback::default()
            },
            foreign: crate::host::externals(program, compiled)?,
            input: Box::new(Cursor::new(
                self.native_input
                    .as_ref()
                    .map(read)
                    .transpose()?
                    .unwrap_or_default(),
            )),
            output: Box::new(io::sink()),
            error: Box::new(&mut errors),
            ..Options::default()
        };
        let (probe, mut watcher) = (compiled.probe()?, Watcher::new(false));
        watcher.fuel = Some(MOST_STEPS);
        let settings = host::Settings {
            memory: PROFILE_MEMORY,
            stress: false,
        };
        crate::simulator::run(&probe.image, &settings, options, &mut watcher)?;
        let errors = String::from_utf8_lossy(&errors);
        if let Some(start) = errors.find("Fatal error: exception") {
            bail!(
                "the program fails on the simulated board:\n{}\n\
                 help: give it what it reads, with OCAML_NATIVE_INPUT, OCAML_NATIVE_SCRIPT or OCAML_NATIVE_FILES \
                 (--native-input, --native-script, --native-files)",
                errors[start..].trim_end()
            );
        }
        let sample = |&Spot {
                          call,
                          position,
                          steps,
                          ..
                      }: &Spot| Sample {
            position,
            caller: (call != 0).then(|| watcher.calls[call].position),
            steps,
        };
        let chosen = probe.choose(watcher.spots.iter().map(sample), self.native_budget);
        if chosen.is_empty() {
            eprintln!(
                "note: no code is native, since none that fits the budget ran often enough to gain"
            );
        }
        Ok(chosen)
    }
}

/// The functions that are called `name`, or that hold a copy of one that is.
fn named(map: &Map, name: &str) -> Result<Vec<usize>> {
    let origins = |index: usize| {
        let function = &map.functions[index];
        function
            .code
            .iter()
            .flat_map(|line| &line.origins)
            .chain([&function.name])
    };
    let all = 0..map.functions.len();
    let found: Vec<_> = all
        .clone()
        .filter(|&index| origins(index).any(|path| lookup::names(name, path)))
        .collect();
    if found.is_empty() {
        let paths: BTreeSet<_> = all.flat_map(origins).map(|path| &**path).collect();
        bail!(
            "nothing called {name} is in the program, so it cannot be native\n\
             help: the nearest name is {}\n\
             help: code that is unused, or that runs only at build time, is removed; `ocaml-riot size` lists what is left",
            nearest(name, paths)
        );
    }
    Ok(found)
}

/// The run of parts of one of `paths` that is most like `name`.
fn nearest<'a>(name: &str, paths: impl IntoIterator<Item = &'a str>) -> String {
    let mut runs = BTreeSet::from(["all".to_owned(), "hot".to_owned()]);
    for path in paths {
        let parts: Vec<_> = path.split('.').collect();
        runs.extend(
            (1..=parts.len())
                .flat_map(|length| parts.windows(length))
                .map(|run| run.join(".")),
        );
    }
    let distance =
        |run: &String| strsim::damerau_levenshtein(&name.to_lowercase(), &run.to_lowercase());
    runs.into_iter().min_by_key(distance).unwrap_or_default()
}
