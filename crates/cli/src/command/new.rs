//! `ocaml-riot new`.

use std::io::Write;
use std::path::{self, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::interrupt;
use crate::ocaml::hosted;

const MAKEFILE: &str = include_str!("../../template/Makefile");
const MAIN: &str = include_str!("../../template/main.ml");

macro_rules! templates {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../template/dune/", $name)))),*] };
}

const DUNE: &[(&str, &str)] = templates![
    "dune",
    "dune-project",
    "main.ml",
    "lib/dune",
    "lib/blinker.ml",
    "lib/blinker.mli",
    "test/dune",
    "test/test_blinker.ml",
    "riot/dune",
    "riot/dune-project"
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to create, whose name becomes the application's
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Makes it a dune project, with a library and a test
    #[arg(long)]
    dune: bool,
}

/// What starts this command: its name if the `PATH` has that, and else its path.
fn own_name() -> Result<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    match env::split_paths(&folders).any(|folder| folder.join("ocaml-riot").is_file()) {
        true => Ok("ocaml-riot".into()),
        false => Ok(env::current_exe()?),
    }
}

pub fn run(Arguments { folder, dune }: &Arguments, out: &mut impl Write) -> Result<()> {
    let shown = folder.display();
    let is_used = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some());
    ensure!(
        !is_used,
        "{shown} exists and is not empty\nhelp: choose another name"
    );
    let absolute = path::absolute(folder)?;
    // RIOT puts the name into file names, shell commands and a C string, all unquoted.
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");

    let mut files = vec![("Makefile", MAKEFILE.replace("@NAME@", &name))];
    if *dune {
        let command = hosted::quoted(&own_name()?);
        files.extend(
            DUNE.iter()
                .map(|&(name, text)| (name, text.replace("@COMMAND@", &command))),
        );
        files.push((".gitignore", "/bin/\n/_build/\n".into()));
    } else {
        files.extend([
            ("main.ml", MAIN.into()),
            (".gitignore", "/bin/\n/.merlin\n".into()),
        ]);
    }
    interrupt::deferred(|| {
        files.iter().try_for_each(|(name, text)| {
            let path = folder.join(name);
            fs::create_dir_all(path.with_file_name(""))?;
            fs::write(path, text)
        })
    })
    .with_context(|| format!("cannot create {shown}"))?;

    // The application is whole without it, and OCaml may be installed later.
    if !dune && let Err(error) = super::host::write_merlin(folder) {
        eprintln!(
            "warning: {error:#}\nhelp: for the editor's sake, run `ocaml-riot merlin` in {shown} later"
        );
    }

    writeln!(out, "Created {shown}. In that folder:")?;
    writeln!(out, "  ocaml-riot run .    runs it on the simulated board")?;
    if *dune {
        writeln!(out, "  dune test           runs its test")?;
    }
    if absolute.to_string_lossy().contains(char::is_whitespace) {
        writeln!(
            out,
            "To build it for a board, move it first: RIOT refuses a path with a space."
        )?;
    } else {
        writeln!(
            out,
            "  make RIOTBASE=/path/to/RIOT BOARD=nrf52840-mdk flash term"
        )?;
    }
    Ok(())
}
