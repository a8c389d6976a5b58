//! Rust's `core` for a bare-metal target.
//!
//! It comes from rustup. Only where rustup cannot supply it is it built, once, from conda-forge's
//! `rust-src`. That one step needs `RUSTC_BOOTSTRAP`; its result is an ordinary sysroot.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use ocaml_riot::{cache, tool};

/// A sysroot for this `rustc` that has `target`, which is installed first if need be.
pub fn for_target(target: &str) -> Result<PathBuf> {
    let own = PathBuf::from(tool::run(crate::command("rustc").arg("--print=sysroot"))?.trim_end());
    if libraries(&own, target).is_dir() {
        return Ok(own);
    }
    let version = tool::run(crate::command("rustc").arg("--version"))?;
    let name = cache::name(&format!("sysroot-{target}"), &version);
    let built_before = cache::root()?.join(&name).exists();
    let mut add = crate::command("rustup");
    if !built_before && tool::run(add.args(["target", "add", target])).is_ok() {
        return Ok(own);
    }
    let number = version.split(' ').nth(1).unwrap_or_default();
    cache::entry(&name, |sysroot| build(number, target, sysroot)).with_context(|| {
        format!("`rustup target add {target}` failed, and so did building the target from source")
    })
}

fn libraries(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target).join("lib")
}

fn build(version: &str, target: &str, sysroot: &Path) -> Result<()> {
    eprintln!("building core for {target}");
    let sources = cache::entry(&format!("rust-src-{version}"), |entry| {
        let mut create = Command::new("micromamba");
        create.args(["create", "-y", "--no-deps", "-c", "conda-forge", "-p"]);
        create
            .arg(entry.join("prefix"))
            .arg(format!("rust-src={version}"));
        tool::run(&mut create).map(drop)
    })?;

    let package = tempfile::tempdir()?;
    // As in Rust's releases, each built-in routine gets an object of its own.
    let manifest = "package = { name = 'empty', edition = '2024' }\n\
                    lib.path = 'lib.rs'\n\
                    profile.release.package.compiler_builtins.codegen-units = 10000\n";
    fs::write(package.path().join("Cargo.toml"), manifest)?;
    fs::write(package.path().join("lib.rs"), "#![no_std]")?;
    let mut cargo = crate::command("cargo");
    cargo.args([
        "build",
        "--release",
        "--target-dir",
        "out",
        "--target",
        target,
    ]);
    cargo.args([
        "-Zbuild-std=core,alloc",
        "-Zbuild-std-features=compiler-builtins-mem",
    ]);
    cargo
        .arg("--manifest-path")
        .arg(package.path().join("Cargo.toml"));
    cargo.env("RUSTC_BOOTSTRAP", "1");
    cargo.env("RUSTFLAGS", "-Cembed-bitcode=yes");
    let library = sources.join("prefix/lib/rustlib/src/rust/library");
    tool::run(
        cargo
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", library)
            .current_dir(&package),
    )?;

    let libraries = libraries(sysroot, target);
    fs::create_dir_all(&libraries)?;
    for entry in fs::read_dir(package.path().join("out").join(target).join("release/deps"))? {
        let entry = entry?;
        let name = entry.file_name();
        if name
            .to_str()
            .is_some_and(|name| name.ends_with(".rlib") && !name.contains("empty"))
        {
            fs::copy(entry.path(), libraries.join(name))?;
        }
    }
    Ok(())
}
