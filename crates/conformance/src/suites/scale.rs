//! Programs that are large in one way build and give the stock runtime's result, and those beyond
//! a limit are refused with their place. `cargo xtask bench scale` measures what they cost.

use anyhow::{Context, Result, ensure};
use testkit::firmware::Cpu;
use testkit::shapes::{SHAPES, Shape};
use testkit::toolchains::Version;

use super::{Length, Suite, native};
use crate::program::Program;
use crate::simulator::Simulator;

/// Its `ocamlc` needs no larger stack for these programs.
const VERSION: Version = Version::V5_3;

/// Runs `shape` at `size` on each of the `inputs`.
fn runs(shape: &Shape, size: usize, inputs: &[usize]) -> Result<()> {
    let mut program = Program::single(VERSION, "main", shape.source(size));
    for input in inputs {
        program.stdin = format!("{input}\n").into();
        let expected = program.reference(10)?;
        ensure!(
            expected.status == 0,
            "on stock OCaml: {}",
            expected.errors()
        );
        Simulator::with_memory(1 << 20)
            .check(&program, &expected)
            .with_context(|| format!("with the input {input}"))?;
    }
    Ok(())
}

/// Functions that each keep 50 values across calls, and use them up in an order of their own.
fn many_live_values() -> String {
    const LOCALS: usize = 50;
    let mut random = fastrand::Rng::with_seed(0);
    let mut source = "let all = ref []\n".to_owned();
    for number in 0..300 {
        let mut order = Vec::from_iter(0..LOCALS);
        random.shuffle(&mut order);
        source += &format!("let f{number} get put =");
        source.extend((0..LOCALS).map(|i| format!(" let x{i} = get () in")));
        source.extend(order.iter().map(|i| format!(" put x{i};")));
        source += &format!(" () let () = all := f{number} :: !all\n");
    }
    source
        + "let () = List.iter (fun f -> f (Sys.opaque_identity read_line) (Sys.opaque_identity print_string)) !all"
}

fn refusal_names_the_function_and_its_line() -> Result<()> {
    let program = Program::single(VERSION, "main", many_live_values());
    let outcome = Simulator::with_memory(1 << 20).run(&program)?;
    let errors = outcome.errors();
    let is_named = |number| {
        let place = format!("Main.f{number} (main.ml:{})", number + 2);
        errors.contains(&format!("{place} exceeds a limit of the compiler"))
    };
    ensure!(
        outcome.status == 1 && (0..300).any(is_named) && errors.contains("64 KB\nhelp: "),
        "status {}: {errors}",
        outcome.status
    );
    Ok(())
}

/// The pieces that a deep `try` is cut into work as native code too.
fn add_native(suite: &mut Suite, shape: &'static Shape) {
    let name = format!("scale/{}", shape.name);
    native::add(suite, &name, &[Cpu::CortexM4], true, move |way| {
        let mut program = Program::single(VERSION, "main", shape.source(60));
        program.stdin = b"42\n".into();
        way.run(&program, 32 << 10)?.check(&program.reference(10)?)
    });
}

pub fn add(suite: &mut Suite) {
    for shape in SHAPES {
        if shape.name == "nested_trys" {
            add_native(suite, shape);
        }
        let (small, large) = (shape.size, 10 * shape.size);
        // Odd and even inputs, on both sides of where a long switch or a deep `try` is cut.
        let (size, inputs) = match shape.name {
            "int_match" => (large, vec![5, large / 2 - 1, large / 2, large - 1, large]),
            "constructors" => (large, vec![large / 2 - 1, large - 1, large]),
            "nested_trys" => (small, vec![0, 19, 20, 22, 40, 41, 102, small - 1, small]),
            _ => (small, vec![small - 1]),
        };
        let name = format!("scale/{}", shape.name);
        suite.add(name.clone(), Length::Quick, move || {
            runs(shape, size, &inputs)
        });
        if size == small {
            let test = move || runs(shape, large, &[large / 2]);
            suite.add(format!("{name}/tenfold"), Length::Long, test);
        }
    }
    suite.add(
        "refused/many_live_values".into(),
        Length::Quick,
        refusal_names_the_function_and_its_line,
    );
}
