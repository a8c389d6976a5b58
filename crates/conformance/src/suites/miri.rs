//! The VM under Miri, which finds undefined behaviour. It is so slow that most programs only begin.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use testkit::firmware::compile;

use super::cases::Case;
use crate::outcome::{Outcome, limited};
use crate::simulator::SECONDS;

const FLAGS: &str = "-Zmiri-disable-isolation -Zmiri-deterministic-floats \
    -Zmiri-strict-provenance -Zmiri-symbolic-alignment-check";
/// The address of the image.
const FLASH: u32 = 256;
/// What `crates/miri` exits with when it has run all the instructions that it may.
const UNFINISHED: i32 = 75;

/// How many instructions a case gets that is not brief, without stress and with it.
const FUEL: [u32; 2] = [2_500, 150];

pub fn check(case: &Case, stress: bool) -> Result<()> {
    let fuel = if case.brief {
        u32::MAX
    } else {
        FUEL[usize::from(stress)]
    };
    let image = compile(&fs::read(case.program.bytecode()?)?)?.image();
    let ram = (FLASH + image.bytes.len() as u32).next_multiple_of(4);
    let file = tempfile::NamedTempFile::new()?;
    fs::write(
        &file,
        [vec![0; FLASH as usize], image.link(FLASH, ram)].concat(),
    )?;
    let mut miri = limited(Path::new("cargo"), SECONDS);
    miri.args([
        "+nightly",
        "miri",
        "run",
        "--locked",
        "--quiet",
        "--package=ocaml-riot-miri",
        "--",
    ])
    .current_dir(testkit::root())
    .env("MIRIFLAGS", FLAGS)
    // Otherwise Miri warns that it ignores the level.
    .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
    .arg(file.path())
    .args([FLASH, image.statics_bytes(), case.memory].map(|number| number.to_string()))
    .arg(fuel.to_string())
    .arg(u32::from(stress).to_string());
    let outcome = Outcome::of(&mut miri, &case.program.stdin)?;
    if outcome.status == UNFINISHED {
        ensure!(
            case.expected.stdout.starts_with(&outcome.stdout),
            "the output starts wrongly:\n{}",
            outcome.output()
        );
    } else {
        outcome.check(&case.expected)?;
    }
    Ok(())
}
