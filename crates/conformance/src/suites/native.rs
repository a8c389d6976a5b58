//! Programs as native code: all of their code, or a random half, so that calls, exceptions
//! and effects cross between the two kinds of frame. Each test is a run of LLVM.

use std::fs;
use std::hash::BuildHasher;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use anyhow::{Result, ensure};
use ocaml_riot_compiler::native::Settings;
use ocaml_riot_compiler::{Backtraces, Compiled, Options};
use testkit::firmware::{Cpu, compile};
use testkit::toolchains::Version;

use super::{Length, Suite, firmware};
use crate::outcome::Outcome;
use crate::program::Program;

/// Between them, these meet every kind of descriptor on every CPU.
const QUICK: [&str; 17] = [
    "native/all/cortex-m4/cases/4.13/weak_ephemerons_and_finalisers",
    "native/all/cortex-m4/backtrace/raise",
    "native/all-stress/cortex-m4/backtrace/check",
    "native/half/cortex-m4/backtrace/primitive",
    "native/all/cortex-m4/cases/4.13/exhausted_arena_is_survivable",
    "native/all/cortex-m4/cases/4.13/mutual_tail_calls_million",
    "native/all/cortex-m0/cases/4.13/int64_wide_arithmetic",
    "native/all/riscv32/cases/5.4/ocaml5_nested_handlers_syntax",
    "native/all-stress/cortex-m4/cases/4.13/flat_floats_in_generic_code",
    "native/all-stress/cortex-m4/cases/4.13/handler_reads_updated_refs",
    "native/half-stress/cortex-m4/cases/4.13/float32_in_fields_and_calls",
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
        self.run_compiled(compile(&fs::read(program.bytecode()?)?)?, program, memory)
    }

    fn run_compiled(
        self,
        mut compiled: Compiled,
        program: &Program,
        memory: u32,
    ) -> Result<Outcome> {
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let seed = hasher.hash_one((&program.sources, self.stress));
        // A third of the functions each are interpreted, native, and divided at random.
        let is_native = |function: usize, block: usize| match hasher.hash_one((seed, function)) % 3
        {
            2 => hasher.hash_one((seed, function, block)).is_multiple_of(2),
            kind => kind == 1,
        };
        let settings = Settings {
            stress: self.stress,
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
            let share = if half { "half" } else { "all" };
            let collector = if stress { "-stress" } else { "" };
            let name = format!("native/{share}{collector}/{cpu}/{name}");
            let test = test.clone();
            let length = Length::quick_if(QUICK.contains(&name.as_str()));
            suite.add(name, length, move || test(Way { half, stress, cpu }));
        }
    }
}

/// Each way to fail leaves the backtrace that the interpreter does.
pub(super) fn add_backtraces(suite: &mut Suite) {
    const MEMORY: u32 = 16 << 10;
    for (name, failure) in [
        ("raise", "if n > 2 then raise Exit else n"),
        ("check", "[| 1; n |].(n)"),
        ("division", "100 / (n - 3)"),
        ("primitive", "int_of_string (String.make n 'x')"),
    ] {
        add(
            suite,
            &format!("backtrace/{name}"),
            &[Cpu::CortexM4],
            true,
            move |way| {
                let source = format!(
                    "let fail n = 1 + ({failure})\n\
                 let rec down k n = if k = 0 then fail n else 1 + down (k - 1) n\n\
                 let () = List.iter (fun n -> print_int (try down 2 n with Not_found -> 0)) [ read_int () ]\n"
                );
                let program = Program {
                    stdin: b"3\n".into(),
                    ..Program::single(Version::V4_13, "main", source)
                };
                let options = Options {
                    backtraces: Backtraces::Names,
                    ..Options::default()
                };
                let compiled =
                    ocaml_riot_compiler::compile(&fs::read(program.bytecode()?)?, &options)?;
                let expected = firmware::built(&compiled, &program.stdin, MEMORY, way.cpu)?;
                ensure!(
                    expected
                        .errors()
                        .contains("Main.fail in file \"main.ml\", line 1"),
                    "{}",
                    expected.errors()
                );
                way.run_compiled(compiled, &program, MEMORY)?
                    .check(&expected)
            },
        );
    }
}
