//! Counts the instructions that a program executes under QEMU, and estimates their cycles on a
//! Cortex-M4, with the plugin in `plugin/`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ocaml_riot::{cache, tool};

use crate::qemu;

/// The plugin's source, from the root of the checkout.
pub const PLUGIN: &str = "crates/testkit/plugin/count.rs";
const LIMIT: Duration = Duration::from_secs(600);

/// What to follow, beyond the executions of each machine instruction.
#[derive(Clone, Copy, Default)]
pub struct Follow<'a> {
    /// The address of a function whose calls are to be timed.
    pub function: Option<u64>,
    /// The addresses of the image's instructions. Following them makes the run several times slower.
    pub bytecode: &'a [u64],
}

/// The calls of one function, with all that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calls {
    pub count: u64,
    /// Those of all the calls together.
    pub cycles: u64,
    /// The instructions of the longest call.
    pub longest: u64,
}

/// The VM instruction at `from` was followed by the one at `to`.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub from: u64,
    pub to: u64,
    pub times: u64,
    /// The cycles that `from` took on all those occasions.
    pub cost: u64,
}

pub struct Counts {
    pub output: Output,
    /// How often the machine instruction at each address was executed.
    pub executions: BTreeMap<u64, u64>,
    /// The cycles that it took in all.
    pub cycles: BTreeMap<u64, u64>,
    /// The most cycles between two semihosting calls.
    pub longest_silence: u64,
    /// Those of [`Follow::function`].
    pub calls: Option<Calls>,
    pub steps: Vec<Step>,
}

impl Counts {
    pub fn total(&self) -> u64 {
        self.executions.values().sum()
    }
}

/// Runs `command`, which is either a system emulator or something that starts `qemu-arm`.
pub fn run(mut command: Command, input: &[u8], follow: Follow) -> Result<Counts> {
    let scratch = tempfile::tempdir()?;
    let report = scratch.path().join("report");
    let program = command.get_program().to_string_lossy().into_owned();
    let is_system = program.starts_with("qemu-system");
    let plugin = plugin(if is_system { &program } else { "qemu-arm" })?;
    let mut option = format!(
        "file={},out={}",
        qemu::option_value(&plugin),
        qemu::option_value(&report)
    );
    if let Some(address) = follow.function {
        option += &format!(",function={address}");
    }
    if !follow.bytecode.is_empty() {
        let list = scratch.path().join("bytecode");
        let lines: Vec<_> = follow.bytecode.iter().map(u64::to_string).collect();
        fs::write(&list, lines.join("\n"))?;
        option += &format!(",bytecode={}", qemu::option_value(&list));
    }
    if is_system {
        command.arg("-plugin").arg(option);
    } else {
        command.env("QEMU_PLUGIN", option);
    }
    let output = qemu::run(&mut command, input, LIMIT)?;
    read(&report, output)
}

fn read(report: &Path, output: Output) -> Result<Counts> {
    let report = fs::read_to_string(report).with_context(|| {
        format!(
            "QEMU counted nothing: {}",
            String::from_utf8_lossy(&output.stderr)
        )
    })?;
    let mut counts = Counts {
        output,
        executions: BTreeMap::new(),
        cycles: BTreeMap::new(),
        longest_silence: 0,
        calls: None,
        steps: Vec::new(),
    };
    for line in report.lines() {
        let mut words = line.split(' ');
        let kind = words.next().unwrap_or_default();
        let numbers: Vec<u64> = words.map(str::parse).collect::<Result<_, _>>()?;
        match (kind, &numbers[..]) {
            ("machine", &[address, times, cycles]) => {
                *counts.executions.entry(address).or_default() += times;
                *counts.cycles.entry(address).or_default() += cycles;
            }
            ("silence", &[cycles]) => counts.longest_silence = cycles,
            ("function", &[count, cycles, longest]) => {
                counts.calls = Some(Calls {
                    count,
                    cycles,
                    longest,
                })
            }
            ("bytecode", &[from, to, times, cost]) => counts.steps.push(Step {
                from,
                to,
                times,
                cost,
            }),
            _ => bail!("the plugin reported `{line}`"),
        }
    }
    Ok(counts)
}

/// The plugin, built for the version of the interface that `emulator` has.
fn plugin(emulator: &str) -> Result<PathBuf> {
    let version = tool::run(Command::new(emulator).arg("--version"))?;
    let major = version
        .split([' ', '.'])
        .find_map(|word| word.parse::<u32>().ok());
    let is_recent = major.with_context(|| format!("{emulator} tells no version"))? >= 9;
    let name = cache::name(
        "qemu-plugin",
        (
            include_str!("../plugin/count.rs"),
            include_str!("../plugin/cycles.rs"),
            is_recent,
        ),
    );
    let file = format!("count{}", std::env::consts::DLL_SUFFIX);
    let folder = cache::entry(&name, |folder| {
        let mut rustc = crate::command("rustc");
        rustc.args([PLUGIN, "--edition=2024", "--crate-type=cdylib", "-O"]);
        rustc.args(is_recent.then_some("--cfg=qemu_9"));
        tool::run(rustc.arg("-o").arg(folder.join(&file))).map(drop)
    })?;
    Ok(folder.join(file))
}
