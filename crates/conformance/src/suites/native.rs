//! Programs as native code: all of their code, or a random half, so that calls, exceptions
//! and effects cross between the two kinds of frame. Each test is a run of LLVM.

use std::fs;
use std::hash::BuildHasher;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use anyhow::Result;
use ocaml_riot_compiler::native::Settings;
use xtask::firmware::{Cpu, compile};

use super::{Length, Suite, firmware};
use crate::outcome::Outcome;
use crate::program::Program;

/// Between them, these meet every kind of site on every CPU.
const QUICK: [&str; 12] = [
    "native/all/cortex-m4/cases/4.13/exhausted_arena_is_survivable",
    "native/all/cortex-m4/cases/4.13/mutual_tail_calls_million",
    "native/all/cortex-m0/cases/4.13/int64_wide_arithmetic",
    "native/all/riscv32/cases/5.4/ocaml5_nested_handlers_syntax",
    "native/all-stress/cortex-m4/cases/4.13/flat_floats_in_generic_code",
    "native/all-stress/cortex-m4/cases/4.13/handler_reads_updated_refs",
    "native/half/cortex-m4/cases/4.13/uncaught_exception_with_payload",
    "native/half-stress/cortex-m4/cases/4.13/partial_and_over_application",
    "native/half-stress/cortex-m4/cases/5.4/ocaml5_deep_handler_scheduler",
    "native/all/cortex-m4/generated/0",
    "native/all-stress/cortex-m4/generated/1",
    "native/half/cortex-m4/generated/2",
];

#[derive(Clone, Copy)]
pub struct Way {
    half: bool,
    stress: bool,
    cpu: Cpu,
}

impl Way {
    pub fn run(self, program: &Program, memory: u32) -> Result<Outcome> {
        let mut compiled = compile(&fs::read(program.bytecode()?)?)?;
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let seed = hasher.hash_one((&program.sources, self.stress));
        // A third of the functions each are interpreted, native, and divided at random.
        let is_native = |function: usize, block: usize| match hasher.hash_one((seed, function)) % 3
        {
            2 => hasher.hash_one((seed, function, block)) % 2 == 0,
            kind => kind == 1,
        };
        let settings = Settings {
            stress: self.stress,
            ..Settings::default()
        };
        compiled.translate(
            |function, block| !self.half || is_native(function, block),
            settings,
        )?;
        firmware::built(&compiled, &program.stdin, memory, self.cpu)
    }
}

/// Adds `test` for each way to build the program called `name`.
pub(super) fn add(
    suite: &mut Suite,
    name: &str,
    cpus: &[Cpu],
    bears_stress: bool,
    test: impl Fn(Way) -> Result<()> + Send + Sync + 'static,
) {
    let test = Arc::new(test);
    for &cpu in cpus {
        for (half, stress) in [(false, false), (true, false), (false, true), (true, true)] {
            if stress && !(bears_stress && cpu == Cpu::CortexM4) {
                continue;
            }
            let (share, collector) = (
                if half { "half" } else { "all" },
                if stress { "-stress" } else { "" },
            );
            let (name, test) = (
                format!("native/{share}{collector}/{cpu}/{name}"),
                test.clone(),
            );
            let length = Length::quick_if(QUICK.contains(&name.as_str()));
            suite.add(name, length, move || test(Way { half, stress, cpu }));
        }
    }
}
