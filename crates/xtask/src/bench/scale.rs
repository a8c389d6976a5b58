//! How a build's time and memory grow when a program is ten times as large.
//!
//! Unlike the others, these figures depend on the machine, so no check guards them. They are
//! those of the release build of `ocaml-riot build` on an executable, as GNU `time` reports them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use ocaml_riot::tool;
use testkit::shapes::{SHAPES, Shape};
use testkit::toolchains::Toolchain;

use super::Bench;
use super::table::grouped;

struct Cost {
    bytecode_bytes: u64,
    /// Of the processor, in the program and in the system.
    seconds: f64,
    peak_kilobytes: u64,
}

/// The command, as `make install` builds it.
fn release_command() -> Result<PathBuf> {
    let build = ["build", "--locked", "--release", "--package=ocaml-riot"];
    tool::run(testkit::command("cargo").args(build))?;
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    Ok(testkit::root().join(target).join("release/ocaml-riot"))
}

fn cost(command: &Path, ocamlc: &Path, source: &str) -> Result<Cost> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("main.ml"), source)?;
    // `ocamlc` recurses as deep as a program nests.
    let mut compile = Command::new("prlimit");
    compile.arg("--stack=unlimited").arg(ocamlc);
    compile.args(["-g", "-w", "-a", "main.ml", "-o", "main.bc"]);
    tool::run(compile.current_dir(&folder))?;

    let mut build = Command::new("time");
    build
        .args(["--format=%U %S %M", "--output=cost"])
        .arg(command);
    build.args(["build", "main.bc", "-o", "image.rs"]);
    tool::run(build.current_dir(&folder))?;
    let report = fs::read_to_string(folder.path().join("cost"))?;
    let words: Vec<_> = report.split_whitespace().collect();
    ensure!(words.len() == 3, "`time` reported {report}");
    Ok(Cost {
        bytecode_bytes: fs::metadata(folder.path().join("main.bc"))?.len(),
        seconds: words[0].parse::<f64>()? + words[1].parse::<f64>()?,
        peak_kilobytes: words[2].parse()?,
    })
}

fn row(shape: &Shape, command: &Path, ocamlc: &Path) -> Result<Vec<String>> {
    let mut row = vec![shape.name.to_owned()];
    for size in [shape.size, 10 * shape.size] {
        let cost = cost(command, ocamlc, &shape.source(size))
            .with_context(|| format!("scale/{} failed at size {size}", shape.name))?;
        row.extend([
            grouped(size as u64),
            grouped(cost.bytecode_bytes >> 10),
            format!("{:.2}", cost.seconds),
            grouped(cost.peak_kilobytes >> 10),
        ]);
    }
    Ok(row)
}

/// Gives the number of shapes that it has measured.
pub fn run(bench: &Bench) -> Result<usize> {
    let wanted = SHAPES
        .iter()
        .filter(|shape| bench.wants("scale", shape.name));
    let wanted: Vec<_> = wanted.collect();
    if wanted.is_empty() {
        return Ok(0);
    }
    let command = release_command()?;
    let ocamlc = Toolchain::host(bench.ocaml)?.tool("ocamlc");
    let rows = wanted.iter().map(|shape| row(shape, &command, &ocamlc));
    let columns =
        "Shape|Size|Bytecode, KB|Seconds|Memory, MB|Size × 10|Bytecode, KB|Seconds|Memory, MB";
    bench.show(
        "The cost of a build",
        columns,
        &rows.collect::<Result<Vec<_>>>()?,
    );
    Ok(wanted.len())
}
