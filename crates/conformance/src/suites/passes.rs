//! Snapshots of what each pass does to small programs: `tests/passes/PASS/NAME.ml`.
//!
//! Beside each program stand its output and its code, without the pass and with it. Run with
//! `UPDATE_EXPECT=1` to write them anew.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use ocaml_riot_compiler::{Options, Pass};
use testkit::toolchains::Version;

use super::{Length, Suite};
use crate::program::Program;
use crate::simulator::{SECONDS, Simulator};

/// Each program reads its values with `input_byte`, which brings in no code of the Stdlib.
const INPUT: &[u8] = &[3, 5];

/// The size of the data, and the instructions of each function of the program's own.
fn listing(executable: &[u8], without: Option<Pass>) -> Result<String> {
    let options = Options {
        disabled: Vec::from_iter(without),
        ..Options::default()
    };
    let map = ocaml_riot_compiler::compile(executable, &options)?.map();
    let in_ram = map.data.iter().filter(|data| data.mutable);
    let mut text = format!(
        "{} bytes in RAM\n",
        in_ram.map(|data| data.bytes).sum::<u32>()
    );
    for function in &map.functions {
        let is_own = |origin: &str| origin.starts_with("Main");
        if (function.code.iter()).any(|line| line.origins.iter().any(|origin| is_own(origin))) {
            writeln!(text, "{}", function.name)?;
            for line in &function.code {
                writeln!(text, "  {}", line.text)?;
            }
        }
    }
    Ok(text)
}

fn check(pass: Pass, path: &Path) -> Result<()> {
    let program = Program {
        stdin: INPUT.into(),
        ..Program::single(Version::V4_13, "main", fs::read(path)?)
    };
    let expected = program.reference(SECONDS)?;
    for without in [None, Some(pass)] {
        let simulator = Simulator {
            without,
            ..Simulator::with_memory(1 << 20)
        };
        simulator.check(&program, &expected)?;
    }
    let executable = fs::read(program.bytecode()?)?;
    let (without, with) = (
        listing(&executable, Some(pass))?,
        listing(&executable, None)?,
    );
    ensure!(without != with, "the pass makes no difference");
    let output = expected.output();
    expect_test::expect_file![path.with_extension("snapshot")].assert_eq(&format!(
        "# Output\n{output}\n\n# Without the pass\n{without}\n# With it\n{with}"
    ));
    Ok(())
}

pub(super) fn add(suite: &mut Suite) -> Result<()> {
    // Without the analysis the code is all of the Stdlib's, which no one would read.
    for &pass in Pass::ALL.iter().filter(|&&pass| pass != Pass::Analysis) {
        for path in testkit::files(&testkit::root().join(format!("tests/passes/{pass}")))? {
            if let Some(name) =
                (path.file_name()).and_then(|name| name.to_str()?.strip_suffix(".ml"))
            {
                let name = format!("passes/{pass}/{name}");
                suite.add(name, Length::Quick, move || check(pass, &path));
            }
        }
    }
    Ok(())
}
