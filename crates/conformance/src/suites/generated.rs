//! Generated programs against the stock runtime.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use libtest_mimic::Completion;
use testkit::firmware::Cpu;
use testkit::toolchains::Toolchain;

use super::{Length, Suite, firmware, native};
use crate::generator::{Arena, Generated};
use crate::outcome::Outcome;
use crate::program::{Program, stock_run};
use crate::simulator::Simulator;

const QUICK_SEEDS: Range<u64> = 0..150;
const FIRMWARE_SEEDS: Range<u64> = 0..1000;
const REFERENCE_SECONDS: u32 = 1;

/// Every fourth program runs with a collection at each allocation.
fn simulator(seed: u64) -> Simulator {
    Simulator {
        stress: seed % 4 == 3,
        seconds: 20,
        ..Simulator::with_memory(Arena::of_seed(seed).sufficient_bytes())
    }
}

enum Verdict {
    Same,
    Different(anyhow::Error),
    /// The stock runtime did not finish.
    Discarded,
}

/// An error is the harness's or the generator's own.
fn compare(program: &Program, arena: Arena, simulator: &Simulator) -> Result<Verdict> {
    let expected = program.reference(REFERENCE_SECONDS)?;
    if expected.was_killed() {
        return Ok(Verdict::Discarded);
    }
    let outcome = simulator.run(program)?;
    let mut verdict = judge(program, &outcome, &expected);
    if let (Ok(()), Arena::Tight(memory)) = (&verdict, arena) {
        let (memory, cramped) = run_tightly(program, simulator, memory)?;
        verdict =
            judge_cut_short(&cramped, &outcome).with_context(|| format!("with --memory {memory}"));
    }
    Ok(verdict.map_or_else(Verdict::Different, |()| Verdict::Same))
}

/// Runs `program` in `memory` bytes, or in more if it cannot start in those. Returns how many.
fn run_tightly(
    program: &Program,
    simulator: &Simulator,
    mut memory: u32,
) -> Result<(u32, Outcome)> {
    loop {
        let outcome = Simulator {
            memory,
            ..simulator.clone()
        }
        .run(program)?;
        if memory >= simulator.memory || !outcome.errors().contains("bytes will not do") {
            return Ok((memory, outcome));
        }
        memory *= 2;
    }
}

/// A run in a small arena ends as `expected`, or reports a full arena after a part of that output.
fn judge_cut_short(outcome: &Outcome, expected: &Outcome) -> Result<()> {
    if outcome.status == 2 && outcome.ran_out() && expected.stdout.starts_with(&outcome.stdout) {
        return Ok(());
    }
    outcome.check(expected)
}

fn compare_seed(seed: u64, simulator: &Simulator) -> Result<Verdict> {
    compare(
        &Generated::new(seed).program(),
        Arena::of_seed(seed),
        simulator,
    )
}

fn judge(program: &Program, outcome: &Outcome, expected: &Outcome) -> Result<()> {
    if outcome == expected || outcome.status != expected.status {
        return outcome.check(expected);
    }
    // The x87 rounds twice, so Arm has the last word.
    let arm = Toolchain::armhf(program.version)?;
    outcome.check(&stock_run(
        &arm,
        &program.stock_bytecode()?,
        &program.stdin,
        30 * REFERENCE_SECONDS,
    )?)
}

fn as_firmware(seed: u64) -> Result<()> {
    let program = Generated::new(seed).program();
    let expected = program.reference(REFERENCE_SECONDS)?;
    firmware::on_every_cpu(&program, simulator(seed).memory, |outcome| {
        judge(&program, &outcome, &expected)
    })
}

pub(super) fn add(suite: &mut Suite) {
    for seed in FIRMWARE_SEEDS {
        suite.add(
            format!("firmware/generated/{seed}"),
            Length::quick_if(seed < 20),
            move || as_firmware(seed),
        );
    }
    for seed in QUICK_SEEDS {
        native::add(
            suite,
            &format!("generated/{seed}"),
            &[Cpu::CortexM4],
            true,
            move |way| {
                let program = Generated::new(seed).program();
                judge(
                    &program,
                    &way.run(&program, simulator(seed).memory)?,
                    &program.reference(REFERENCE_SECONDS)?,
                )
            },
        );
        suite.add_for_passes(
            &format!("generated/{seed}"),
            simulator(seed),
            move |simulator| match compare_seed(seed, simulator)? {
                Verdict::Same => Ok(Completion::Completed),
                Verdict::Discarded => Ok(Completion::ignored_with("too slow on the stock runtime")),
                Verdict::Different(error) => Err(anyhow!(
                    "{error:#}\nhelp: cargo run -p conformance -- reduce {seed}"
                )),
            },
        );
    }
}

/// Compares the program of each seed, and reports those that differ.
pub fn run(seeds: Range<u64>, threads: usize) -> Result<()> {
    let [next, same, different, discarded] = [seeds.start, 0, 0, 0].map(AtomicU64::new);
    let work = || {
        for seed in std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
            .take_while(|seed| *seed < seeds.end)
        {
            let counter =
                match compare_seed(seed, &simulator(seed)).unwrap_or_else(Verdict::Different) {
                    Verdict::Same => &same,
                    Verdict::Discarded => &discarded,
                    Verdict::Different(error) => {
                        println!("seed {seed}: {error:#}");
                        &different
                    }
                };
            counter.fetch_add(1, Relaxed);
            if (seed + 1) % 1000 == 0 {
                eprintln!("up to seed {seed}: {} failed", different.load(Relaxed));
            }
        }
    };
    thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    let [same, different, discarded] = [same, different, discarded].map(AtomicU64::into_inner);
    println!("{same} passed, {different} failed, {discarded} skipped");
    ensure!(
        different == 0,
        "some programs differ\nhelp: cargo run -p conformance -- reduce SEED"
    );
    Ok(())
}

/// Prints the program of `seed`.
pub fn show(seed: u64) -> Result<()> {
    print(&Generated::new(seed).program(), &simulator(seed))
}

/// Prints `program` with what it takes to run it.
fn print(program: &Program, simulator: &Simulator) -> Result<()> {
    let stdin = String::from_utf8_lossy(&program.stdin);
    let source = String::from_utf8_lossy(&program.sources[0].1);
    println!("(* OCaml {}, input {stdin:?} *)\n{source}", program.version);
    let stress = if simulator.stress { " --gc-stress" } else { "" };
    println!(
        "(* ocaml-riot run --memory {}{stress} {} *)",
        simulator.memory,
        program.bytecode()?.display()
    );
    Ok(())
}

/// Prints a small program that fails as that of `seed` does.
pub fn reduce(seed: u64) -> Result<()> {
    let (generated, arena) = (Generated::new(seed), Arena::of_seed(seed));
    let simulator = Simulator {
        seconds: 3,
        ..simulator(seed)
    };
    // The same kind of failure, or the reducer drifts to another fault.
    let symptom = |program: &Program| match compare(program, arena, &simulator) {
        Ok(Verdict::Different(error)) => Some(
            error
                .to_string()
                .split(',')
                .next()?
                .chars()
                .take(20)
                .collect::<String>(),
        ),
        _ => None,
    };
    let original = symptom(&generated.program());
    ensure!(original.is_some(), "seed {seed} does not fail");
    let small = generated.reduce(|program| symptom(program) == original);
    print(&small, &simulator)?;
    if let Verdict::Different(error) = compare(&small, arena, &simulator)? {
        println!("(* {error:#} *)");
    }
    Ok(())
}
