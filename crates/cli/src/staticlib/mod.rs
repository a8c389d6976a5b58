//! Runs cargo on the module's crate, on behalf of RIOT's make.
//!
//! `riot-sys` takes a minute to build, and cargo rebuilds it when any path or time stamp that it
//! saw changes. So it is shown nothing of the application, only a copy of the board's
//! configuration. All applications with that configuration share the build, and it outlives
//! `make clean`.

mod configuration;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, os};

use anyhow::{Context, Result, ensure};

pub(crate) use self::configuration::clang_arguments;
use self::configuration::{COMPILE_COMMANDS, WRAPPED_MODULES};
use crate::cache::Shelf;
use crate::{interrupt, tool};

/// A build takes about 65 MB. Beyond this many, those that have lain unused for so long go.
const KEPT_BUILDS: usize = 10;
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// What the builds of `riot-sys` and of other crates look for on the `PATH`.
const TOOLS: [&str; 9] = [
    "cargo",
    "rustc",
    "c2rust",
    "clang",
    "llvm-config",
    "rustfmt",
    "cc",
    "ld",
    "sh",
];
/// These may name further ones.
const TOOL_VARIABLES: [&str; 3] = ["C2RUST", "RUSTC", "RUSTC_WRAPPER"];

#[derive(clap::Args)]
pub struct Staticlib {
    /// The folder of the module's Cargo.toml
    #[arg(long)]
    root: PathBuf,
    /// RIOT's CARGO_COMPILE_COMMANDS
    #[arg(long)]
    compile_commands: PathBuf,
    /// RIOT's APPDIR
    #[arg(long)]
    application: PathBuf,
    /// RIOT's BINDIR
    #[arg(long)]
    bin: PathBuf,
    /// RIOT's RUST_TARGET
    #[arg(long)]
    target: String,
    #[arg(long)]
    output: PathBuf,
    /// Further arguments for cargo
    #[arg(last = true)]
    cargo: Vec<OsString>,
}

impl Staticlib {
    pub fn build(&self) -> Result<()> {
        // Cargo too would let only one build run, but its lock ends before the result is copied.
        let shelf = Shelf::lock("riot-sys")?;
        let (folder, host) = self.folders(&shelf)?;
        shelf.prune(KEPT_BUILDS, KEPT_FOR)?;

        let mut cargo = Command::new("cargo");
        cargo
            .args(["rustc", "--lib", "--crate-type=staticlib"])
            .args(["--profile=firmware", "--package=ocaml-riot-os"])
            .args(["--target", &self.target, "--manifest-path"])
            .arg(self.root.join("Cargo.toml"))
            .arg("--target-dir")
            .arg(folder.join("target"))
            .args(&self.cargo)
            .env("PATH", tool_path()?)
            .env("RIOT_COMPILE_COMMANDS_JSON", folder.join(COMPILE_COMMANDS))
            .env("RIOTBUILD_CONFIG_HEADER_C", folder.join(WRAPPED_MODULES))
            .env_remove("MAKEFLAGS")
            .env_remove("MFLAGS");
        let status = shelf.changing(&[&folder, &host], || tool::status(&mut cargo))?;
        ensure!(
            status.success(),
            "cargo could not build the VM for {}",
            self.target
        );

        let archive = folder
            .join("target")
            .join(&self.target)
            .join("firmware/libocaml_riot_os.a");
        interrupt::deferred(|| fs::copy(archive, &self.output))
            .with_context(|| format!("cannot write {}", self.output.display()))?;
        Ok(())
    }

    /// The shared folder to build in, and the one for the host's part, which it links to.
    fn folders(&self, shelf: &Shelf) -> Result<(PathBuf, PathBuf)> {
        let rustc = tool::run(Command::new("rustc").arg("--version"))?;
        let configuration = self.configuration()?;
        // Build scripts and their crates are the same for every board.
        let host = || shelf.entry(&rustc, |_| Ok(()));
        // Cargo tells two copies of the module apart only by their files' times, and would link
        // the VM of the one that it built last.
        let inputs = (&rustc, &self.root, &self.target, &configuration);
        let folder = shelf.entry(inputs, |folder| {
            eprintln!(
                "Building RIOT's Rust bindings for this board and these modules. This happens once."
            );
            configuration.write(folder)?;
            fs::create_dir(folder.join("target"))?;
            let link = folder.join("target/firmware");
            Ok(os::unix::fs::symlink(host()?, link)?)
        })?;
        // Used last, it outlives every folder that links to it.
        Ok((folder, host()?))
    }
}

/// The `PATH` without what cannot matter, since `riot-sys` is rebuilt whenever it changes.
fn tool_path() -> Result<OsString> {
    let chosen = TOOL_VARIABLES.iter().filter_map(env::var_os);
    let tools: Vec<_> = chosen.chain(TOOLS.map(OsString::from)).collect();
    let mut folders = Vec::new();
    for folder in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        let is_in_it = |tool| Path::new(tool).is_relative() && folder.join(tool).is_file();
        if !folders.contains(&folder) && tools.iter().any(is_in_it) {
            folders.push(folder);
        }
    }
    Ok(env::join_paths(folders)?)
}
