//! A test program, its bytecode and the stock runtime's verdict on it.
//!
//! Both are kept in the user's cache under a hash of all that they depend on.

use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use ocaml_riot::{cache, tool};
use tempfile::TempDir;
use testkit::debian;
use testkit::toolchains::{self, Toolchain, Version};

use crate::outcome::{Outcome, limited};

/// The sources of `Riot.Float32`, and of the model that stands for it on the stock runtime.
const FLOAT32: &[(&str, &str)] = &[
    (
        "riot_float32.mli",
        include_str!("../../../ocaml-lib/riot_float32.mli"),
    ),
    (
        "riot_float32.ml",
        include_str!("../../../ocaml-lib/riot_float32.ml"),
    ),
];
const FLOAT32_MODEL: &[(&str, &str)] = &[(
    "riot_float32.ml",
    include_str!("../../../tests/programs/float32_model.ml"),
)];

/// How much of `-g` a program gets.
#[derive(Clone, Copy, Hash, PartialEq, Eq)]
pub enum Debug {
    None,
    /// The code that `-g` gives, without the megabyte of debug events.
    Compiled,
    Linked,
}

#[derive(Clone, Hash)]
pub struct Program {
    pub version: Version,
    /// File names and contents, in link order.
    pub sources: Vec<(String, Vec<u8>)>,
    pub flags: Vec<String>,
    pub libraries: Vec<PathBuf>,
    /// Whether the stock runtime needs the C of those libraries.
    pub has_stubs: bool,
    pub debug: Debug,
    /// Whether it takes the 32-bit compiler, which is slower, to read its literals.
    pub narrow_compiler: bool,
    pub stdin: Vec<u8>,
}

/// One of the programs of the compiler that users would have.
pub fn host_tool(version: Version, name: &str) -> Result<PathBuf> {
    static TOOLCHAINS: [OnceLock<Toolchain>; Version::ALL.len()] = [const { OnceLock::new() }; _];
    let slot = &TOOLCHAINS[version as usize];
    if let Some(toolchain) = slot.get() {
        return Ok(toolchain.tool(name));
    }
    let toolchain = Toolchain::host(version)?;
    Ok(slot.get_or_init(|| toolchain).tool(name))
}

/// The cached file of kind `kind` for `inputs`, which `make` writes in an empty folder if need be.
fn cached(
    kind: &str,
    inputs: impl Hash,
    make: impl FnOnce(&Path, &Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = cache::root()?.join("conformance");
    let path = folder.join(cache::name(kind, inputs));
    if !path.exists() {
        fs::create_dir_all(&folder)?;
        let scratch = tempfile::tempdir_in(&folder)?;
        let result = scratch.path().join("result");
        make(scratch.path(), &result)?;
        fs::rename(result, &path)?;
    }
    Ok(path)
}

/// The files that a program starts with: only the folder that `Filename.temp_file` uses.
pub fn file_system() -> Result<TempDir> {
    let root = tempfile::tempdir()?;
    fs::create_dir(root.path().join("tmp"))?;
    Ok(root)
}

/// Runs `executable` on the stock runtime of `toolchain`, for at most `seconds`.
pub fn stock_run(
    toolchain: &Toolchain,
    executable: &Path,
    stdin: &[u8],
    seconds: u32,
) -> Result<Outcome> {
    run_apart(
        limited(&toolchain.tool("ocamlrun"), seconds),
        executable,
        stdin,
    )
}

fn run_apart(mut ocamlrun: Command, executable: &Path, stdin: &[u8]) -> Result<Outcome> {
    let folder = file_system()?;
    Outcome::of(ocamlrun.arg(executable).current_dir(&folder), stdin)
}

impl Program {
    pub fn single(version: Version, name: &str, source: impl AsRef<[u8]>) -> Self {
        Self {
            version,
            sources: vec![(format!("{name}.ml"), source.as_ref().into())],
            flags: Vec::new(),
            libraries: Vec::new(),
            has_stubs: false,
            debug: Debug::Linked,
            narrow_compiler: false,
            stdin: Vec::new(),
        }
    }

    /// The program in the project's file `path`, with the `.stdin` beside it if there is one.
    pub fn read(version: Version, path: &Path) -> Result<Self> {
        let name = path.file_stem().context("no file name")?.to_string_lossy();
        let source = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let stdin = fs::read(path.with_extension("stdin")).unwrap_or_default();
        Ok(Self {
            stdin,
            ..Self::single(version, &name, source)
        })
    }

    /// Adds an archive of [`toolchains::c_libraries`], such as `hex/hex.cma` or `unix.cma`.
    pub fn link_with_stubs(&mut self, archive: &str) -> Result<()> {
        let folder = toolchains::c_libraries(self.version, &debian::host_architecture()?)?;
        let stubs = folder.join("stublibs").display().to_string();
        self.flags.extend(["-I".into(), stubs]);
        match archive.strip_suffix(".cma") {
            // It comes with the compiler.
            Some(name) if !name.contains('/') => {
                self.flags.extend(["-I".into(), format!("+{name}")]);
                self.libraries.push(archive.into());
            }
            _ => self.libraries.push(folder.join(archive)),
        }
        self.has_stubs = true;
        Ok(())
    }

    /// The path of its bytecode executable.
    pub fn bytecode(&self) -> Result<PathBuf> {
        self.with_float32(FLOAT32).executable()
    }

    /// The same for the stock runtime.
    pub fn stock_bytecode(&self) -> Result<PathBuf> {
        self.with_float32(FLOAT32_MODEL).executable()
    }

    /// The program after the sources of `float32`, if it names `Riot.Float32`.
    fn with_float32(&self, float32: &[(&str, &str)]) -> Self {
        let names_it =
            |(_, text): &(_, Vec<u8>)| String::from_utf8_lossy(text).contains("Riot.Float32");
        let mut program = self.clone();
        if self.sources.iter().any(names_it) {
            let library = float32
                .iter()
                .chain(&[("riot.ml", "module Float32 = Riot_float32")]);
            program
                .sources
                .splice(..0, library.map(|&(name, text)| (name.into(), text.into())));
        }
        program
    }

    fn executable(&self) -> Result<PathBuf> {
        let inputs = Self {
            stdin: Vec::new(),
            ..self.clone()
        };
        cached("bytecode", inputs, |folder, executable| {
            self.build(folder, executable)
        })
    }

    fn build(&self, folder: &Path, executable: &Path) -> Result<()> {
        let compiler = if self.narrow_compiler {
            Toolchain::i386(self.version)?.tool("ocamlc")
        } else {
            host_tool(self.version, "ocamlc")?
        };
        let ocamlc = |debug: bool| {
            let mut ocamlc = Command::new(&compiler);
            ocamlc
                .current_dir(folder)
                .args(&self.flags)
                .args(["-w", "-a", "-alert", "-all"])
                .args(debug.then_some("-g"));
            for library in self.libraries.iter().filter_map(|library| library.parent()) {
                ocamlc.arg("-I").arg(library);
            }
            ocamlc
        };
        for (name, text) in &self.sources {
            fs::write(folder.join(name), text)?;
        }
        let names = self.sources.iter().map(|(name, _)| name);
        tool::run(
            ocamlc(self.debug != Debug::None)
                .arg("-c")
                .args(names.clone()),
        )?;
        let objects = names.filter_map(|name| Some(format!("{}.cmo", name.strip_suffix(".ml")?)));
        let mut link = ocamlc(self.debug == Debug::Linked);
        tool::run(
            link.arg("-no-check-prims")
                .args(&self.libraries)
                .args(objects)
                .arg("-o")
                .arg(executable),
        )
        .map(drop)
    }

    /// What the stock i386 runtime makes of it in at most `seconds`.
    pub fn reference(&self, seconds: u32) -> Result<Outcome> {
        let program = self.with_float32(FLOAT32_MODEL);
        let path = cached("reference", (&program, seconds), |_, result| {
            let mut ocamlrun = limited(&Toolchain::i386(self.version)?.tool("ocamlrun"), seconds);
            if self.has_stubs {
                let libraries = toolchains::c_libraries(self.version, "i386")?;
                ocamlrun.env("CAML_LD_LIBRARY_PATH", libraries.join("stublibs"));
            }
            let outcome = run_apart(ocamlrun, &program.executable()?, &self.stdin)?;
            Ok(fs::write(result, outcome.to_bytes())?)
        })?;
        Outcome::from_bytes(&fs::read(&path)?)
            .with_context(|| format!("{} is damaged: delete it", path.display()))
    }
}
